"""What a place is, and shapes on the map. No I/O."""
