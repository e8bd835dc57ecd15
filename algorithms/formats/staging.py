"""Writing a file so that a failure leaves nothing half-written and harms nothing that was there."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

# Statistics, overviews, indexes and a CRS left by an older file would be taken to describe the new one.
COMPANIONS_OF_ANY = (".aux.xml", ".ovr")
COMPANIONS_BY_EXTENSION = {".shp": (".prj", ".qix"), ".asc": (".prj",)}


@contextmanager
def staged(target: Path) -> Iterator[Path]:
    """Yield a path of the same name in a hidden folder; on success, move all that was written there into place."""
    target.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".faultgrid-", dir=target.parent, ignore_cleanup_errors=True) as folder:
        yield Path(folder, target.name)
        written = sorted(Path(folder).iterdir(), key=lambda path: path.name != target.name)
        names = {path.name for path in written}
        for path in written:
            path.replace(target.with_name(path.name))
        for path in written:
            for companion in _companions(path) - names:
                target.with_name(companion).unlink(missing_ok=True)


def _companions(path: Path) -> set[str]:
    beside = COMPANIONS_BY_EXTENSION.get(path.suffix.lower(), ())
    return {path.name + ending for ending in COMPANIONS_OF_ANY} | {path.stem + ending for ending in beside}
