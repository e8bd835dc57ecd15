"""Accuracy and speed, side by side with other gridders. `python -m faultgrid.benchmark --help` says how."""
