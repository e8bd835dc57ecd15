"""Everything that imports QGIS: it reads layers, calls the numerics, and writes the results."""
