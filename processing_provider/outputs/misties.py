"""How far a surface is from each well top, as a layer and a line of the log."""

from __future__ import annotations

import numpy as np
from qgis.core import Qgis, QgsCoordinateReferenceSystem

from ...algorithms.core.arrays import Floats
from ...algorithms.core.messages import counted, place
from ...algorithms.core.shapes import Points
from ...algorithms.framework.horizon import Horizon
from ...algorithms.io.wkb import encode_points
from ...algorithms.stacks.mapped_horizon import MappedHorizon
from ...algorithms.stacks.stack import misties
from .. import styles
from ..call import Call
from ..inputs.contour_map import well_names
from .layers import write_features


def write_misties(call: Call, members: list[MappedHorizon], crs: QgsCoordinateReferenceSystem) -> None:
    """Write a model's MISTIES, if it is wanted."""
    if not call.is_given("MISTIES"):
        return
    tops, model, horizons = misties(members)
    residuals = _write(call, tops, model, horizons, {}, crs)
    if not np.isnan(residuals).all():
        worst = np.nanargmax(np.abs(residuals))
        call.progress.info(
            f"The greatest mistie of {counted(len(tops), 'point')} is {residuals[worst]:.3g}, on {horizons[worst]} at "
            f"{place(tops.xy[worst])}."
        )


def write_ties(call: Call, tops: Points, before: Horizon, after: Horizon, crs: QgsCoordinateReferenceSystem) -> None:
    """Report the misties before and after a tie, and write MISTIES if it is wanted."""
    old, new = before.sample(tops.xy) - tops.z, after.sample(tops.xy)
    call.progress.info(
        f"The misties ran from {np.nanmin(old):.3g} to {np.nanmax(old):.3g}. The greatest is now "
        f"{np.nanmax(np.abs(new - tops.z)):.2g}."
    )
    if call.is_given("MISTIES"):
        _write(call, tops, new, np.full(len(tops), after.name, object), {"before": old, "after": new - tops.z}, crs)


def _write(
    call: Call,
    tops: Points,
    model: Floats,
    horizons: np.ndarray,
    more: dict[str, Floats],
    crs: QgsCoordinateReferenceSystem,
) -> Floats:
    given, model = call.as_given(tops.z), call.as_given(model)
    source = call.features("POINTS")
    wells = np.empty(0, object) if source is None else well_names(call, source, tops)
    columns = {
        "well": np.array([name or None for name in wells], object),
        "feature": tops.ids,
        "horizon": horizons,
        "height": given,
        "model": model,
        **(more or {"residual": model - given}),
    }
    style = styles.misties_before if more else styles.misties
    write_features(call, "MISTIES", Qgis.WkbType.Point, crs, encode_points(tops.xy), columns, style)
    return model - given
