"""Reflectance for a traced scene. One trace serves any number of paint jobs."""
