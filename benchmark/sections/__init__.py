"""Every module here is a section of the benchmark, chosen by its name.

Its docstring is printed as its title and method. Its `run(bench)` returns tables as `{caption: rows}`, each row a
dictionary from column to text. It loops over `bench.chosen(names)`, so that filters apply; `bench.time_tool` times any
tool through qgis_process.
"""
