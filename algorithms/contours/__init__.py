"""Contours among themselves: which are neighbours, where they end, and what heights they have."""
