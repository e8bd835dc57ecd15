"""A stack of horizons in 3D: its surfaces as meshes, and their colours."""
