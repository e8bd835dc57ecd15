"""From layers to the arrays that the numerics take."""
