"""Several horizons gridded together and kept in order."""
