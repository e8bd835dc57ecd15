"""The full check of a map: every kind of mistake, a trial gridding, and the report."""
