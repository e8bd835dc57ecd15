"""The types that everything shares: points and lines, the grid, progress and messages."""
