"""The rock between horizons and faults: its volume, the closures that it forms, and cross-sections through it."""
