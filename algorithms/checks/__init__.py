"""Finding the mistakes in a contour map."""
