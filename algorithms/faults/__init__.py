"""Fault lines in plan: their names, the walls and zones they make, and the surface on each side of them."""
