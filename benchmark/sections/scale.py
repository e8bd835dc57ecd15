"""Scale.

The same contours gridded at 12 and at 400 million cells through qgis_process, with the process's peak resident memory.
The larger raster needs 1.6 GB in the temporary folder.
"""

from ..report import figure


def run(bench):
    rows, per_cell = [], {}
    for name in bench.chosen(bench.cases.scale):
        case = bench.cases.load(name)
        timing = bench.run_faultgrid(name, case).timing
        per_cell[name] = timing.seconds / case.grid.window.size
        smaller = per_cell.get(name.replace("400m", "12m"))
        rows.append(
            {
                "Case": name,
                "Seconds": figure(timing.seconds),
                "Nanoseconds a cell": figure(1e9 * per_cell[name]),
                "Over that at 12 million": figure(per_cell[name] / smaller) if smaller else "",
                "Peak memory, GB": figure(timing.peak_bytes / 1e9),
            }
        )
    return {"Time and memory": rows}
