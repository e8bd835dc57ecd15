"""CAD drawings: telling contours, spot heights and faults from all else."""
