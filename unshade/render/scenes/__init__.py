"""Where the objects, the camera and the lamps stand in each kind of scene. y is up."""
