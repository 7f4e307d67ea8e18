"""Whether the frames of a scene are aligned, still and well exposed. `scene` is the way in."""
