"""The desktop action that opens a model in the 3D view of QGIS."""
