"""Turning folders of photographs into scenes."""
