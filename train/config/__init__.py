"""What a run is asked to do: its options, its recipe and its schedule."""
