"""Gridded horizons with their faults, and what is made of them: cutoffs, fault surfaces, throw, meshes and contours."""
