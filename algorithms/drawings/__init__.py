"""Telling contours, spot heights and faults from all else in a CAD drawing."""
