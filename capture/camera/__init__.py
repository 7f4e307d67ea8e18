"""A tethered camera: the connection, its settings, and getting a good shot out of it."""
