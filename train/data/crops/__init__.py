"""Random square crops of a snapshot's scenes, varied so that a few scenes teach a lot."""
