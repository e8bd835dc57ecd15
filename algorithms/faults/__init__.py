"""Faults in plan: from lines as drawn to one network, and the surface on each side of it."""
