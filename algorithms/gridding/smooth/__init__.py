"""The default method: a thin plate through the data, cut along the faults and kept within the contours' bands."""
