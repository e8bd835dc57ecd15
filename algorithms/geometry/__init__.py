"""Where lines meet the grid, each other and points."""
