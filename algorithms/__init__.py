"""The numerics, on numpy, scipy and gdal alone. Nothing in here imports QGIS or Qt."""
