"""Deciding what a map's points are worth, and turning them into what the plate is fitted to. In cell units."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np
from scipy.spatial import KDTree

from ...core.arrays import Floats, Mask, length
from ...core.grid import extent_of
from ...core.messages import counted, listing, place
from ...core.progress import Progress
from ...core.shapes import Lines, Points
from ..constraints.bounds import Bounds, bounds_of
from ..constraints.interface import Constraint
from ..constraints.odd_picks import OddPicks, towering
from ..constraints.points import SpotHeights
from ..tidying import Scene
from .ground import FEWEST_JUDGED, SLIGHT, KrigedGround
from .guidance import SUPPORT, Doubt, guidance, kriged, lie_on_planes
from .guides import FINEST_STEP
from .sections import Sections, find_sections
from .survey import IN_A_BIN, Bins, Noise, local_reaches, measure_noise, side_for, spikes, thinned
from .twins import merged, named_twins

MOST_KRIGED = 6000  # picks; more are a survey
IN_A_SURVEY = 3000  # means of its picks are kriged, to guide the plate across its gaps
MOST_PAIRS = 2e6  # of a pick and a fault; the time to krige grows with these
DENSER = 2.0  # times as close as the lines are; such points shape the ground, and sparser ones are spot heights
CROWD = 4  # neighbours, that make a spot height one of a cluster or a line
ODD_REACH = 0.4  # of the way to the nearest pick
FAR = 4.0  # times the noise
RINGING = 0.02  # of the range of the heights
GAPLESS = 0.98  # of its squares; a survey that has picks in so many needs no guides


@dataclass(frozen=True)
class Picks:
    """The points that the plate is fitted to."""

    points: Points  # kriged where they are noisy or odd, and with any guides
    noise: Noise = field(default_factory=Noise)  # its reach is 0 if it has been taken out of the points
    odd: OddPicks = field(default_factory=OddPicks)
    doubt: Doubt | None = None  # only where the surface is the kriged ground
    guides: int = 0  # the last so many points
    reaches: Floats | None = None  # for the first points, where they differ from that of the noise

    def constraints(self, scene: Scene) -> list[Constraint]:
        """Return what ties the plate to them. Where it averages a survey, it may not ring past the survey's range."""
        limits = (
            [Bounds.round(self.points.z, RINGING)]
            if self.noise.reach and not len(scene.contours) + len(scene.creases) + len(scene.throws)
            else []
        )
        reaches = np.full(len(self.points), self.noise.reach, np.float32) if self.noise.reach else None
        if reaches is not None and self.reaches is not None:
            reaches[: len(self.reaches)] = self.reaches
        is_guide = np.arange(len(self.points)) >= len(self.points) - self.guides
        apart = -self.points.ids * is_guide if self.guides else None
        return [SpotHeights(reaches, apart), *limits]


@dataclass(frozen=True)
class Judge:
    """Weighs a scene's points."""

    scene: Scene
    stated: float | None  # their standard deviation
    may_guide: bool  # the plate between them; not one of the user's own tension
    wants_error: bool
    progress: Progress

    def picks(self) -> Picks:
        """Krige points that shape the ground. Among contours, only those in clusters and lines may be averaged."""
        picks, bounds = self._weighed(), bounds_of(self.scene.constraints)
        if np.isinf(bounds).all():
            return picks
        # A point beyond a bound would make the plate ring round it.
        return replace(picks, points=replace(picks.points, z=np.clip(picks.points.z, *bounds)))

    def _weighed(self) -> Picks:
        scene, points = self.scene, self.scene.points
        if not len(points):
            return Picks(points)
        lines = Lines.joined(scene.contours, scene.creases)
        corners = np.vstack([*lines.boxes, np.reshape(extent_of(points.xy), (2, 2))])
        area = float(np.prod(np.ptp(corners, axis=0) + 1))
        between_points, between_lines = np.sqrt(area / len(points)), area / (float(lines.lengths.sum()) + 1e-9)
        if self.stated is None and any(len(each.corners) for each in scene.constraints):
            return Picks(self._without_twins(points))  # the ground between breaklines is too sharp to tell noise from
        if DENSER * between_points < between_lines:
            judge = replace(self, may_guide=self.may_guide and not len(scene.throws))
            return judge._judged(points, lines.resampled(between_points / 2).vertices())
        return self._among_lines(points, between_lines)

    def _among_lines(self, points: Points, spacing: float) -> Picks:
        """Judge spot heights among lines that lie so far apart."""
        if self.stated is not None:
            return Picks(self._without_twins(points), Noise(self.stated, bool(self.stated) * spacing / DENSER))
        is_crowded = np.full(len(points), len(points) > MOST_KRIGED)
        if not is_crowded.any():
            is_crowded = KDTree(points.xy).query(points.xy, [CROWD + 1])[0][:, 0] < spacing / DENSER
        is_crowded &= is_crowded.sum() >= FEWEST_JUDGED
        crowd = Picks(Points())
        if is_crowded.any():
            crowd = replace(self, may_guide=False)._judged(points.take(is_crowded), Points())
        slope = float(np.diff(np.unique(self.scene.contours.heights)).max(initial=0)) / spacing
        spots = self._without_twins(points.take(~is_crowded) if is_crowded.any() else points, slope=slope)
        is_off, room = towering(spots, self.scene, spacing)
        if is_off.any():
            self.progress.warn(
                f"Point {listing(spots.ids[is_off])} is so far off its contours that it shapes the ground only up to "
                "the nearest. If it is right, set the point error to 0."
            )
        elif not is_crowded.any():
            return Picks(spots)
        odd = OddPicks(Points.joined(crowd.odd.points, spots.take(is_off)), np.append(crowd.odd.radii, room[is_off]))
        return replace(crowd, points=Points.joined(crowd.points, spots.take(~is_off)), odd=odd)

    def _judged(self, points: Points, samples: Points) -> Picks:
        """Judge some points, given samples of the lines among them."""
        if self.stated == 0 and not self.may_guide:
            return Picks(points)
        if len(points) > MOST_KRIGED or len(points) * len(self.scene.barriers) > MOST_PAIRS:
            return self._survey(points, samples)
        stated = self.stated
        if len(points) < FEWEST_JUDGED:
            points, stated = self._without_twins(points), stated or 0
        ground = kriged(self.scene, Points.joined(points, samples), stated, self.progress.part(0, 0.6))
        z, is_sharp, is_odd = self._sorted(points, ground)
        if stated is None and ground.noise and (sections := find_sections(points, points.z - z, ground.noise)):
            return self._with_sections(points, samples, sections)
        self._report(Noise(ground.noise), len(points))
        nearest = KDTree(ground.picks.xy).query(points.xy[is_odd])[1]
        odd, sound = self._odd(points.take(is_odd), z[is_odd], ground.picks.take(nearest)), replace(points, z=z)
        is_plain = not ground.noise and lie_on_planes(self.scene, Points.joined(sound, samples))
        sound = self._without_twins(sound, FINEST_STEP if self.may_guide and not is_plain else np.inf)
        picks = Picks(sound, Noise(ground.noise), odd)
        if not self.may_guide or (is_plain and not self.wants_error):
            return picks
        guides, doubt = guidance(self.scene, ground, sound, 0, points.take(is_sharp), wants_error=self.wants_error)
        return (
            replace(picks, doubt=doubt)
            if is_plain
            else replace(picks, points=Points.joined(sound, guides), doubt=doubt, guides=len(guides))
        )

    def _with_sections(self, points: Points, samples: Points, sections: Sections) -> Picks:
        """Honour every point. Only the ground away from the sections is kriged, as it shares none of their relief."""
        self.progress.info("Near points differ only in small groups, as across a ditch, so each point is honoured.")
        sound = self._without_twins(points)
        if not self.may_guide:
            return Picks(sound)
        ground = kriged(
            self.scene, Points.joined(points.take(~sections.is_shot), samples), None, self.progress.unseen()
        )
        guides = guidance(self.scene, ground, sound, 0, Points(), wants_error=False)[0]
        guides = guides.take(KDTree(points.xy[sections.is_shot]).query(guides.xy)[0] > sections.reach)
        return Picks(Points.joined(sound, guides), guides=len(guides))

    def _sorted(self, points: Points, ground: KrigedGround) -> tuple[Floats, Mask, Mask]:
        """Return the height to use for each point, which are sharp features, and which are odd.

        A point far from the kriged ground is a feature if a neighbour is far from it the same way.
        """
        is_odd, z = ground.is_odd[: len(points)], points.z.copy()
        is_moved = is_odd | (ground.noise > 0)
        z[is_moved] = ground.at(points.xy[is_moved]).z
        misses = points.z - z
        side = np.sign(misses) * (np.abs(misses) > np.maximum(FAR * ground.noise, SLIGHT * np.ptp(points.z)))
        is_sharp = side != 0
        near = KDTree(points.xy).query(points.xy[is_sharp], range(2, SUPPORT + 2))[1]
        is_sharp[is_sharp] = (np.append(side, 0)[near] == side[is_sharp, None]).any(axis=1)
        is_kept = is_sharp | (is_odd & (side == 0) & (ground.noise == 0))
        return np.where(is_kept, points.z, z), is_sharp, is_odd & (side != 0) & ~is_sharp

    def _survey(self, points: Points, samples: Points) -> Picks:
        scene, sound, odd = self.scene, points, OddPicks()
        bins = Bins(points.xy, side := side_for(points.xy, len(points) / IN_A_BIN))
        if self.stated != 0:
            found, usual, nearest = spikes(points, bins, scene.cut_index)
            if len(found):
                odd = self._odd(points.take(found), usual, points.take(nearest))
                sound = points.take(np.delete(np.arange(len(points)), found))
                bins = Bins(sound.xy, side)
        noise = measure_noise(sound, bins, scene.cut_index, self.stated, self.progress)
        self._report(noise, len(points))
        picks = Picks(sound, noise, odd, reaches=local_reaches(sound, bins, side, noise) if noise.size else None)
        count = min(IN_A_SURVEY, MOST_PAIRS / (len(scene.barriers) + 1))
        side = side_for(sound.xy, count)
        filled = np.count_nonzero(Bins(sound.xy, side).counts)
        if not self.may_guide or not (self.wants_error or filled < GAPLESS * scene.domain.size / side**2):
            return picks
        side *= max(np.sqrt(filled / count), 0.25)  # tracks leave most squares empty
        known = Points.joined(*(thinned(each, side, scene.cuts) for each in (sound, samples)))
        ground = kriged(scene, known, None, self.progress.part(0, 0.6))
        some = sound.take(np.append(Bins(sound.xy, side / 4).one_in_each(), [sound.z.argmin(), sound.z.argmax()]))
        guides, doubt = guidance(scene, ground, some, side, Points(), wants_error=self.wants_error)
        return replace(picks, points=Points.joined(sound, guides), doubt=doubt, guides=len(guides))

    def _without_twins(self, points: Points, within: float = np.inf, slope: float = 0) -> Points:
        if self.stated == 0 or len(points) > MOST_KRIGED:
            return points
        heights = np.append(self.scene.points.z, self.scene.contours.heights)
        twins = named_twins(points, self.scene.cut_index, self.scene.grid, heights, self.progress, within, slope)
        return merged(points, twins)

    def _odd(self, own: Points, expected: Floats, nearest: Points) -> OddPicks:
        """Name some odd picks, and keep each to the ground that is nearest to it."""
        if not len(own):
            return OddPicks()
        scale = self.scene.z_scale
        named = (
            f"{own.ids[each]} at {place(self.scene.grid.to_map(own.xy[each]))} is {own.z[each] * scale + 0:.6g} where "
            f"{nearest.ids[each]} and others suggest {round(expected[each] * scale, 3) + 0:.5g}"
            for each in np.argsort(-np.abs(own.z - expected))
        )
        self.progress.warn(
            f"Check {counted(len(own), 'point')} at odds with those round about: {listing(named)}. Such a point shapes "
            "only its own neighbourhood. If it is right, set the point error to 0."
        )
        return OddPicks(own, ODD_REACH * length(own.xy - nearest.xy))

    def _report(self, noise: Noise, count: int) -> None:
        if self.stated is not None or count < FEWEST_JUDGED:
            return
        if not any(noise):
            self.progress.info("The points show no noise, so the surface passes through them.")
            return
        cause = f"scatter by about {noise.size:.2g}" if noise.size else "lie in lines or clusters on rough ground"
        self.progress.info(f"The points {cause}, so near ones are averaged. To honour each, set the point error to 0.")
