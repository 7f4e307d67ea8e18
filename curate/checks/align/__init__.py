"""Where each frame of a scene lies, measured on edges that survive a change of light."""
