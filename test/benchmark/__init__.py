"""Accuracy and speed, side by side with other gridders. `python -m faultgrid.test.benchmark --help` says how."""
