"""The default method: a thin plate, cut along the faults, and solved from coarse to fine in tiles."""
