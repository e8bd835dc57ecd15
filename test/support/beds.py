"""A tilted bed cut by one planar fault. Each block is a convex solid, so its volume is known exactly."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import linprog
from scipy.spatial import ConvexHull, HalfspaceIntersection

from ...algorithms.core.shapes import Lines
from ...algorithms.faults.drawn import DrawnFaults
from ...algorithms.framework.horizon import Horizon
from .stacks import GRID, centres

MIDDLE = np.array([503.0, 298.0])
FOOTWALL, HANGING_WALL = 0, 1


@dataclass(frozen=True)
class CutBed:
    """The fault passes through MIDDLE at the height 0, as does the footwall's top. A thrust has a throw below 0."""

    thickness: float = 30
    throw: float = 40
    dip: float = 60
    dip_direction: float = 100
    slope: tuple = (0.05, 0.08)

    @property
    def fall(self):
        """The fault's, for each unit east and north."""
        direction = np.radians(self.dip_direction)
        return np.tan(np.radians(self.dip)) * np.array([np.sin(direction), np.cos(direction)])

    def fault_height(self, xy):
        return -(xy - MIDDLE) @ self.fall

    def height(self, xy, side, below=0):
        return (xy - MIDDLE) @ self.slope - self.throw * side - below

    def cutoff(self, side, below=0):
        across = self.fall + self.slope
        nearest = MIDDLE + across * (self.throw * side + below) / (across @ across)
        return nearest + np.outer([-800, 800], across[::-1] * (-1, 1)) / np.hypot(*across)

    def faults(self, below=0, form="pair"):
        one, other = self.cutoff(FOOTWALL, below), self.cutoff(HANGING_WALL, below)
        if form == "polygon":
            return DrawnFaults.of(Lines.of([[*one, *other[::-1], one[0]]]), "F", True, is_reverse=self.throw < 0)
        return DrawnFaults.of(Lines.of([one, other]), ["FAULTAGE_F1", "FAULTAGE_F2"], is_reverse=self.throw < 0)

    def sheets(self, xy, below=0):
        """Return the heights from above, with NaN in the gap, and those of the lower sheet."""
        foot, hanging, fault = (
            self.height(xy, FOOTWALL, below),
            self.height(xy, HANGING_WALL, below),
            self.fault_height(xy),
        )
        foot[foot > fault], hanging[hanging < fault] = np.nan, np.nan
        return np.fmax(foot, hanging), np.minimum(foot, hanging)

    def horizon(self, below=0, grid=GRID, form="pair"):
        upper, lower = self.sheets(np.stack(centres(grid), axis=-1), below)
        return Horizon(
            "Base" if below else "Top", grid, upper, self.faults(below, form), lower if self.throw < 0 else None
        )

    def volume(self, side, contact=None, box=GRID.extent):
        """Return one wall's volume above a contact, within west, south, east and north."""
        west, south, east, north = np.subtract(box, np.tile(MIDDLE, 2))
        top, way = -self.throw * side, 1 - 2 * side
        # Each row times (x, y, z, 1) is at most 0, with x and y from MIDDLE.
        limits = [(-1, 0, 0, west), (0, -1, 0, south), (1, 0, 0, -east), (0, 1, 0, -north), (*way * self.fall, way, 0)]
        limits += [(*np.negative(self.slope), 1, -top), (*self.slope, -1, top - self.thickness)]
        limits = np.array(limits + [(0, 0, -1, contact)] * (contact is not None), float)
        normals = np.column_stack([limits[:, :3], np.linalg.norm(limits[:, :3], axis=1)])
        inmost = linprog([0, 0, 0, -1], normals, -limits[:, 3], bounds=(None, None)).x
        return ConvexHull(HalfspaceIntersection(limits, inmost[:3]).intersections).volume if inmost[3] > 1e-6 else 0.0

    def volumes(self, contact=None, box=GRID.extent):
        """Return both walls' volumes, the greater first."""
        return sorted((self.volume(side, contact, box) for side in (FOOTWALL, HANGING_WALL)), reverse=True)


THRUST = CutBed(throw=-50, dip=30)


def ring(west, south, east, north):
    return np.array([(west, south), (east, south), (east, north), (west, north), (west, south)], float)


def dome_and_saddle(x, y):
    """A paraboloid with its crest at 100 m, which spills at 60 m onto a ridge that rises to the east.

    The closure is a circle with a radius of 200 m, and holds π × 200² × 40 / 2.
    """
    dome = 100 - ((x - 305) ** 2 + (y - 295) ** 2) / 1000
    return np.maximum(dome, 60 + 0.2 * (x - 505) - 3 * np.abs(y - 295))


DOME_AREA = np.pi * 200**2
DOME_VOLUME = DOME_AREA * 40 / 2
