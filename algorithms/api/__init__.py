"""The functions that notebooks and the QGIS tools call. They join gridding, checking and the 3D model.

Each loads the numerics that it needs when it is called, as a small job takes less time than scipy does to load.
"""
