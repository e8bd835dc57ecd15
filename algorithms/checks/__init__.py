"""Finding the mistakes in a map, and measuring how well it can be gridded."""
