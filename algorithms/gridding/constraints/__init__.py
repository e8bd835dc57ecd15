"""The kinds of data that shape a surface, one a file."""
