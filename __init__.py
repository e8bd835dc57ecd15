"""FaultGrid turns contours and faults into surfaces. It is a QGIS Processing plugin, and a Python package.

The names of the Python API load when they are first used, so that QGIS starts without numpy and scipy.
"""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from qgis.gui import QgisInterface

_API = {
    "api.horizons": ["Model", "contour", "fault_symbols", "measure_throw"],
    "api.maps": ["build_model", "check", "grid", "grid_in_strips", "tie_to_wells"],
    "api.rock": ["cross_sections", "find_closures", "measure_volumes"],
    "api.tracing": ["join_contours", "trace_map"],
    "core.grid": ["Grid"],
    "core.messages": ["FaultGridError"],
    "core.progress": ["Progress"],
    "core.shapes": ["Lines", "Points"],
    "faults.drawn": ["DrawnFaults"],
    "framework.horizon": ["Horizon"],
    "gridding.constraints.bounds": ["Bounds"],
    "gridding.constraints.breaklines": ["Breaklines"],
    "gridding.constraints.lakes": ["Lakes"],
    "gridding.constraints.streams": ["Streams"],
    "gridding.contour_map": ["ContourMap"],
    "gridding.extent_and_pixel": ["Layout"],
    "gridding.pipeline": ["Method", "Settings"],
    "stacks.stack": ["Rules"],
}
_MODULES = {name: module for module, names in _API.items() for name in names}
__all__ = sorted(_MODULES)  # noqa: PLE0605


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".algorithms.{_MODULES[name]}", __name__), name)


def __dir__() -> list[str]:
    return __all__


def classFactory(iface: QgisInterface) -> object:
    """Create the plugin. The import waits until here so that `algorithms` can be used without QGIS."""
    from .processing_provider.requirements import Refusal, old_python

    if reason := old_python():
        return Refusal(iface, reason)
    from .plugin import FaultGridPlugin

    return FaultGridPlugin(iface)
