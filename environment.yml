# What the Makefile installs from conda-forge when it finds no QGIS. Also works with `conda env create`.
name: faultgrid
channels:
  - conda-forge
dependencies:
  - qgis=3.44
  - numpy
  - scipy
  - pip
  - sqlite>=3.40  # or the solver may pick an old build that overwrites the library GDAL needs
