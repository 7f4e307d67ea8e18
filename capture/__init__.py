"""Shooting: the camera, the lights, the shooting loop and import."""
