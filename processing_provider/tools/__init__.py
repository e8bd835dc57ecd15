"""One Processing algorithm a file: declare, read, call, write.

A tool imports the numerics inside `execute`, so that loading the provider does not load numpy, scipy or gdal.
"""
