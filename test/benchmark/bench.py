"""What a section works with: the chosen cases and peers, and ways to run and time them."""

from __future__ import annotations

import json
import os
import sys
import tempfile
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..tooling.profile import Profile, full_id
from .cases import kept
from .inputs import write_map
from .maps import read_raster
from .stopwatch import Timing, time_command

REPEAT_BELOW_SECONDS = 10  # longer runs vary too little to be worth repeating


class Run(NamedTuple):
    timing: Timing
    heights: np.ndarray | None  # None if it was stopped, or the case has no truth to compare with


class Bench:
    def __init__(self, cases, peers, scratch, time_limit=None, repeats=1):
        self.cases = cases
        self.peers = peers
        self.scratch = Path(scratch)
        self.time_limit = time_limit
        self.repeats = repeats
        self.filters = []

    @cached_property
    def profile(self):
        return Profile.with_checkout(self.scratch / "profile")

    def chosen(self, names):
        """Yield the names that the user asked for."""
        for name in names:
            if not self.filters or any(part in name for part in self.filters):
                print(f"{name} ...", file=sys.stderr, flush=True)
                yield name

    def time_tool(self, tool, repeats=None, **parameters):
        """Time a whole qgis_process run of any tool. Give outputs a path under `scratch`."""
        (self.scratch / "request.json").write_text(json.dumps({"inputs": parameters}, default=os.fspath))
        command = f"qgis_process run {full_id(tool)} - < request.json"
        return self.best(partial(time_command, command, self.scratch, self.profile.environment), repeats)

    def best(self, timed, repeats=None):
        """Return the quickest of a few timings."""
        timings = [timed()]
        while len(timings) < (repeats or self.repeats) and timings[0].seconds < REPEAT_BELOW_SECONDS:
            timings.append(timed())
        return min(timings)

    def parameters(self, name, case):
        """The inputs of contourstodem for a case."""
        path = kept(self.cases.folder(name) / "map.gpkg", partial(write_map, case))
        west, south, east, north = case.grid.extent
        parameters = {"EXTENT": f"{west},{east},{south},{north}", "PIXEL_SIZE": case.grid.pixel_width}
        if len(case.contour_map.contours):
            parameters.update(CONTOURS=f"{path}|layername=contours", HEIGHT_FIELD="height")
        if len(case.contour_map.points):
            parameters.update(POINTS=f"{path}|layername=points", POINTS_HEIGHT_FIELD="height")
        if len(case.contour_map.faults):
            parameters.update(FAULTS=f"{path}|layername=faults")
        return parameters

    def run_faultgrid(self, name, case, repeats=None, **options):
        output = self.scratch / "dem.tif"
        timing = self.time_tool("contourstodem", repeats, **self.parameters(name, case), **options, OUTPUT=output)
        heights = None if case.truth is None else read_raster(output)[0]
        output.unlink()
        return Run(timing, heights)

    def run_peers(self, name, case, repeats=None):
        """Return a run by title for each peer that can take the case."""
        able = [peer for peer in self.peers if peer.takes_points or len(case.contour_map.contours)]
        return {peer.title: self._run_peer(peer, name, case, repeats) for peer in able}

    def _run_peer(self, peer, name, case, repeats):
        command, heights = peer.command(case, self.cases.folder(name)), None

        def timed():
            nonlocal heights
            with tempfile.TemporaryDirectory(dir=self.scratch) as folder:
                timing = time_command(command, folder, peer.environment(folder), self.time_limit)
                if timing.finished:
                    heights = peer.read(Path(folder), case.grid)
            return timing

        return Run(self.best(timed, repeats), heights)
