"""The virtual camera, the rendered scene in front of it, and the accidents that can be staged."""
