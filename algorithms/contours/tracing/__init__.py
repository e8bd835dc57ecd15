"""From a `scan` to whole contours: its `inks`, their `strokes`, the pieces made by `tidying` these, and the `sheet`."""
