"""One run of `capture scene`: what to shoot, the loop over the lights, and saving each frame."""
