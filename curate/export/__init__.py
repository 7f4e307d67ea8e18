"""Accepted scenes as plain folders."""
