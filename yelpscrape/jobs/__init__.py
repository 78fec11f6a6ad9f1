"""What a run is asked to do: its arguments and input files."""
