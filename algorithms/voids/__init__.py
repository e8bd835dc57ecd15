"""Filling the holes in a raster."""
