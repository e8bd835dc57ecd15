"""Every case by name. A case is built once and kept, with its input files, under build/benchmark/."""

import hashlib
import inspect
import pickle
import shutil
import sys
from functools import cache, partial
from pathlib import Path

from . import flaws, inputs, maps, point_sets, wear  # noqa: F401  # the files of point sets are kept here too

PACKAGE = __package__.partition(".")[0]
CACHE = Path(__file__).resolve().parents[1] / "build" / "benchmark"
# Pixel size and two intervals: the usual one, and half of it, or double where the grid could not resolve half.
TERRAINS = {
    "jacksboro": (90, (40, 80)),
    "carrizo": (2, (2, 1)),
    "grandcanyon": (76, (100, 200)),
    "spain_dem25": (25, (20, 40)),
}
DROGON = ("01_topvolantis", "02_toptherys", "03_topvolon", "04_basevolantis")


class Cases:
    """The groups map names to functions that build a case. Those that need the data folder are absent without it."""

    def __init__(self, data=None, cache=CACHE):
        self.cache, self.data = cache, data and Path(data).resolve()
        self.terrain, self.drogon, self.volve = {}, {}, {}
        self.faulted = {f"faulted-{seed}": partial(maps.generated, seed, 1e6) for seed in (1, 2, 3, 4)}
        self.faulted["faulted-pairs"] = partial(maps.generated, 5, 1e6, paired=0.5)
        self.faulted["faulted-crowded"] = partial(maps.generated, 6, 1e6, faults=30)
        self.untidy = _untidy("field", partial(maps.generated, 1, 250e3), 10, flaws.ANYWHERE + flaws.AT_FAULTS)
        self.speed = {
            "sparse-100k": partial(maps.generated, 1, 1e5, 20),
            "sparse-4m": partial(maps.generated, 1, 4e6, 20),
            "sparse-16m": partial(maps.generated, 1, 16e6, 20),
            "2000-faults-4m": partial(maps.generated, 1, 4e6, 20, faults=2000),
            "million-points-4m": partial(maps.scattered, 1, 4e6, 1_000_000),
            "20-points-16m": partial(maps.scattered, 1, 16e6, 20),
        }
        self.scale = {
            "sparse-12m": partial(maps.generated, 1, 12e6, 20),
            "sparse-400m": lambda: maps.on_finer_grid(self.load("sparse-12m"), 400e6),
        }
        self.contouring = {
            "contour-7-faults": partial(maps.generated, 1, 4e6, 10),
            "contour-100-faults": partial(maps.generated, 1, 4e6, 10, faults=100, paired=0.3),
        }
        if data:
            self._add_real(self.data)
        self.worn_faulted = _worn(self.faulted)
        self.worn_terrain = _worn(dict(list(self.terrain.items())[::2]))  # at the usual intervals

    def _add_real(self, data):
        for name, (pixel_size, intervals) in TERRAINS.items():
            tidy = partial(maps.terrain, data / "terrain" / f"{name}.tif", pixel_size)
            short_name = name.partition("_")[0]
            self.terrain.update({f"{short_name}-{interval}": partial(tidy, interval) for interval in intervals})
            if name in ("jacksboro", "carrizo"):
                self.untidy.update(_untidy(name, tidy, intervals[0], flaws.ANYWHERE))
        self.drogon = {
            f"drogon-{name[3:]}": partial(maps.horizon, data / "drogon" / f"{name}.tif", 10) for name in DROGON
        }
        self.volve = {
            f"volve-{name}": partial(maps.horizon, data / "volve" / f"{name}.tif", 20) for name in ("top", "base")
        }
        mountains = partial(maps.terrain, data / "terrain" / "spain_dem25.tif", 25, 20, zoom=7)
        self.speed["mountains-12m"] = self.scale["mountains-12m"] = mountains
        self.speed["dense-12m"] = partial(mountains, zoom=2, shape=(2870, 4207))
        self.speed["200k-contours-12m"] = lambda: maps.in_pieces(self.load("mountains-12m"), 200_000)
        self.scale["mountains-400m"] = lambda: maps.on_finer_grid(self.load("mountains-12m"), 400e6)
        self.contouring["contour-mountains"] = partial(self.terrain["spain-20"], zoom=4)

    @property
    def builders(self):
        accuracy = self.worn_terrain | self.worn_faulted | self.terrain | self.faulted | self.drogon | self.volve
        return accuracy | self.untidy | self.speed | self.scale | self.contouring

    def folder(self, name, maker=__name__):
        """Where a case's files are kept. It is emptied when the module that makes them, or its imports, change."""
        folder, stamp = self.cache / name, code_stamp(sys.modules[maker])
        if not (folder / stamp).exists():
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir(parents=True)
            (folder / stamp).touch()
        return folder

    def load(self, name):
        path = kept(self.folder(name) / "case.pickle", lambda new: new.write_bytes(pickle.dumps(self.builders[name]())))
        return pickle.loads(path.read_bytes())

    def map_file(self, name, case):
        return kept(self.folder(name) / "map.gpkg", partial(inputs.write_map, case))

    def truth_file(self, name, case):
        return kept(self.folder(name) / "truth.tif", partial(inputs.write_heights, case.truth, case.grid))


def kept(path, write):
    """Return a file, written first if it is missing. An interrupted run leaves no half of one."""
    if not path.exists():
        draft = path.with_name(f"draft-{path.name}")
        draft.unlink(missing_ok=True)
        write(draft)
        draft.replace(path)
    return path


def _worn(group):
    return {f"worn-{name}": partial(wear.worn, tidy, seed) for seed, (name, tidy) in enumerate(group.items())}


def _untidy(name, tidy, interval, chosen):
    return {f"{name}-{flaw.__name__.replace('_', '-')}": partial(flaw, tidy, interval) for flaw in chosen}


@cache
def code_stamp(module):
    """A digest of a module, and of all the code of this project that it imports."""
    found, waiting = set(), [module]
    while waiting:
        module = waiting.pop()
        if module not in found and getattr(module, "__name__", "").startswith(f"{PACKAGE}."):
            found.add(module)
            if not hasattr(module, "__path__"):  # a package lists whichever of its modules happen to be loaded
                waiting += map(inspect.getmodule, vars(module).values())
    sources = sorted(Path(module.__file__).read_bytes() for module in found)
    return hashlib.sha256(b"".join(sources)).hexdigest()[:16]
