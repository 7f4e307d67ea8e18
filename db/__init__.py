"""The store: the only place with SQL or store paths."""
