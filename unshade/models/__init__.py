"""The networks, and the files that keep trained ones. Importing `card` does not load torch."""
