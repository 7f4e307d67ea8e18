"""The shadow-free colours of a stored scene, from all its lights."""
