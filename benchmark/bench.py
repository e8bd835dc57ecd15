"""What a section works with: the chosen cases and peers, and ways to run and time them."""

from __future__ import annotations

import hashlib
import json
import os
import shlex
import sys
import tempfile
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..scripts.profile import Profile, full_id, load_provider, run_in_process
from . import inputs
from .cases import kept
from .maps import read_raster
from .stopwatch import Timing, time_call, time_command

REPEAT_BELOW_SECONDS = 10  # longer runs vary too little to be worth repeating
ONE_THREAD = {"OMP_NUM_THREADS": "1"}


class Run(NamedTuple):
    timing: Timing
    heights: np.ndarray | None  # None if it was stopped, or the case has no truth to compare with


class Bench:
    def __init__(self, cases, peers, scratch, time_limit=None, repeats=1):
        self.cases = cases
        self.peers = self.timed_peers = peers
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
        command = f"qgis_process run {shlex.quote(full_id(tool))} - < request.json"
        return self.best(partial(time_command, command, self.scratch, self.profile.environment), repeats)

    def time_running(self, tool, repeats=None, **parameters):
        """Time `processing.run` in this process. A tool's first run also loads the numerics."""
        load_provider()
        return self.best(partial(time_call, partial(run_in_process, tool, **parameters)), repeats)

    def best(self, timed, repeats=None):
        """Return the quickest of a few timings."""
        timings = [timed()]
        while _wants_another(timings, repeats or self.repeats):
            timings.append(timed())
        return min(timings)

    def parameters(self, name, case):
        """The inputs of contourstodem for a case."""
        path = self.cases.map_file(name, case)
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

    def with_error(self, name, case):
        """Return the DEM and its error map."""
        outputs = {key: self.scratch / f"{key}.tif" for key in ("OUTPUT", "ERROR")}
        self.time_tool("contourstodem", 1, **self.parameters(name, case), **outputs)
        return [read_raster(path)[0] for path in outputs.values()]

    def time_peers(self, name, case):
        """Return a run by title for each of the timed peers that can take the case."""
        return {peer.title: self._time_peer(peer, name, case) for peer in _able(self.timed_peers, case)}

    def peer_heights(self, name, case):
        """Return heights by title, or None for a peer that was stopped. They are kept, as some peers take minutes."""
        return {peer.title: self.kept_heights(peer, name, case) for peer in _able(self.peers, case)}

    def kept_heights(self, peer, name, case):
        recipe = f"{peer.version(self.scratch)} {peer.command(case, self.cases.folder(name))} {case.grid}"
        digest = hashlib.sha256(recipe.encode() + Path(inputs.__file__).read_bytes() + inputs.xyz_of(case).tobytes())
        digest.update(case.contour_map.faults.lines.xy.tobytes())
        path = self.cases.cache / "peers" / f"{name}-{digest.hexdigest()[:16]}.npy"
        if not path.exists():
            heights = self._run_peer(peer, name, case, self.time_limit, **ONE_THREAD).heights
            if heights is None:
                return None
            path.parent.mkdir(exist_ok=True)
            kept(path, partial(np.save, arr=heights))
        return np.load(path)

    def _time_peer(self, peer, name, case):
        runs = [self._run_peer(peer, name, case, self.time_limit)]
        while _wants_another([run.timing for run in runs], self.repeats):
            runs.append(self._run_peer(peer, name, case, self.time_limit))
        if peer.uses_openmp:  # its threads crawl when cores are shared, so one alone may win
            alone = self._run_peer(peer, name, case, min(runs[0].timing.seconds, REPEAT_BELOW_SECONDS), **ONE_THREAD)
            runs += [alone] * alone.timing.finished
        return min(runs, key=lambda run: run.timing)

    def _run_peer(self, peer, name, case, limit, **variables):
        command = peer.command(case, self.cases.folder(name))
        with tempfile.TemporaryDirectory(dir=self.scratch) as folder:
            timing = time_command(command, folder, peer.environment(folder) | variables, limit)
            return Run(timing, peer.read(Path(folder), case.grid) if timing.finished else None)


def _able(peers, case):
    return [peer for peer in peers if peer.takes_points or len(case.contour_map.contours)]


def _wants_another(timings, repeats):
    return len(timings) < repeats and timings[0].seconds < REPEAT_BELOW_SECONDS
