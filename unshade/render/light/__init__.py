"""Light transport: rays, lamps, bounced light and denoising. Vectors are arrays of shape (3, ...)."""
