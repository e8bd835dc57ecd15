"""Files, one module or folder for each format. Only these modules need GDAL."""
