"""What a signature search maximises, for many rows of scores at once. Samples are the last axis."""
