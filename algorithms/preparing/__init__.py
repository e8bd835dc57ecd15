"""Getting a map ready for the grid: its layout, walls, blocks and the regions between its contours."""
