"""Runs FaultGrid and the installed peers on the same cases, and prints Markdown tables."""

import argparse
import importlib
import inspect
import pkgutil
import sys
import tempfile
import time
from pathlib import Path

from osgeo import gdal

from . import report, sections
from .bench import Bench
from .cases import Cases
from .peers import PEERS
from .stopwatch import CommandError

SECTIONS = {
    module.name: importlib.import_module(f"{sections.__name__}.{module.name}")
    for module in pkgutil.iter_modules(sections.__path__)
}


def main(arguments=None):
    options = parse(arguments)
    gdal.UseExceptions()
    peers = [PEERS[name] for name in options.peers if PEERS[name].is_installed]
    named = [word for word in options.filters if word in SECTIONS]
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(Cases(options.data), peers, scratch, options.time_limit, options.repeats)
        bench.timed_peers = [peer for peer in peers if peer.is_timed or options.names_peers]
        bench.filters = [word for word in options.filters if word not in SECTIONS]
        print(f"# FaultGrid benchmark\n\n{report.setting(bench)}")
        if missing := [PEERS[name].title for name in options.peers if not PEERS[name].is_installed]:
            print(f"\nNot installed: {', '.join(missing)}.")
        if not options.data:
            print("\nCases on real data are left out: no --data folder was given.")
        if not sum(print_section(SECTIONS[name], bench) for name in named or SECTIONS):
            sys.exit(f"No case matches. The cases are: {', '.join(bench.cases.builders)}.")


def print_section(section, bench):
    start = time.perf_counter()
    tables = {caption: rows for caption, rows in section.run(bench).items() if rows}
    if tables:
        title, _, method = inspect.getdoc(section).partition("\n")
        print(f"\n## {title.rstrip('.')}\n{method}")
    for caption, rows in tables.items():
        print(f"\n**{caption}**\n\n{report.table(rows)}", flush=True)
    print(f"This section took {time.perf_counter() - start:.0f} s.", file=sys.stderr)
    return len(tables)


def parse(arguments):
    parser = argparse.ArgumentParser("python -m faultgrid.benchmark", description=__doc__)
    add = parser.add_argument
    add("filters", nargs="*", help=f"sections ({', '.join(SECTIONS)}), or parts of case names; by default, all")
    add("--data", type=Path, metavar="FOLDER", help="holds the public data, in terrain/, drogon/ and volve/")
    add("--peers", help=f"'none', or some of {','.join(PEERS)}; by default all, but speed skips the slow ones")
    add("--time-limit", type=float, default=300, metavar="SECONDS", help="stops a slow peer (default %(default)s)")
    add("--repeats", type=int, default=3, help="a short run's time is the best of this many (default %(default)s)")
    options = parser.parse_intermixed_args(arguments)
    options.names_peers = bool(options.peers)
    options.peers = [name for name in options.peers.split(",") if name != "none"] if options.peers else list(PEERS)
    if unknown := [name for name in options.peers if name not in PEERS]:
        parser.error(f"there is no peer called {unknown[0]}; choose from {', '.join(PEERS)}")
    if options.data and not all((options.data / name).is_dir() for name in ("terrain", "drogon", "volve")):
        parser.error(f"{options.data} must hold the folders terrain, drogon and volve")
    return options


if __name__ == "__main__":
    try:
        main()
    except CommandError as error:
        sys.exit(f"This command failed: {error}")
