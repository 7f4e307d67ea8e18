"""Several photographs of one still scene, under different lights, into one reflectance."""
