"""The parameters that tools declare, with their labels and help."""
