"""Markdown."""

import os
import platform
import re
from pathlib import Path


def table(rows):
    """One row a dictionary. The columns are their keys, and a row may lack some."""
    columns = list(dict.fromkeys(key for row in rows for key in row))
    cells = [columns, ["---"] + ["---:"] * (len(columns) - 1)]
    cells += [[str(row.get(column, "")) for column in columns] for row in rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in cells)


def figure(value):
    """Three significant digits, with no exponent for large numbers."""
    return f"{value:,.0f}" if value >= 99.95 else f"{value:#.3g}"


def percent(share):
    return f"{100 * share:.2f} %"


def at_least(value, timing):
    """A figure that rests on a run which may have been stopped."""
    return ("" if timing.finished else "> ") + figure(value)


def setting(bench):
    """The hardware and the versions."""
    import numpy as np
    import scipy
    from osgeo import gdal
    from qgis.core import Qgis

    from ..scripts.package import read_metadata

    versions = {
        "FaultGrid": read_metadata()["version"],
        "QGIS": Qgis.version().partition("-")[0],
        "Python": platform.python_version(),
        "numpy": np.__version__,
        "scipy": scipy.__version__,
        "GDAL": gdal.__version__,
        **{peer.title if peer.library else peer.program: peer.version(bench.scratch) for peer in bench.peers},
    }
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 1e9
    software = ", ".join(f"{name} {version}" for name, version in versions.items())
    return f"{_processor()}, {cores} cores, {memory:.0f} GB, {platform.system()}. {software}."


def _processor():
    facts = Path("/proc/cpuinfo")
    found = re.search(r"model name\s*: (.*)", facts.read_text()) if facts.exists() else None
    return found.group(1) if found else platform.machine()
