"""Plans that get a whole area out of searches capped at 240 results. No I/O."""
