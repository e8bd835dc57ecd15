"""From a contour map to a surface."""
