"""Gridded horizons with their faults: the cutoffs, and the fault surfaces between them."""
