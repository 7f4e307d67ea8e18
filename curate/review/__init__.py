"""The review page, and the local server behind it."""
