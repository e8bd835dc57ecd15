"""Writing a run's files so that a failure leaves nothing half-written and harms nothing that was there."""

from __future__ import annotations

import filecmp
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from threading import Lock

from ..errors import FaultGridError

# Statistics, overviews, masks, journals, indexes and a CRS left by an older file would be applied to the new one.
COMPANIONS_OF_ANY = (".aux.xml", ".ovr", ".msk", "-wal", "-shm", "-journal")
COMPANIONS_BY_EXTENSION = {
    ".shp": (".prj", ".qpj", ".qix", ".sbn", ".sbx", ".cpg"),
    **dict.fromkeys((".asc", ".bil", ".bt", ".sdat"), (".prj",)),
}
FOLDER_FORMATS = (".gdb", ".zarr")
SPARE_BYTES = 1 << 16  # a disk with less room than this is taken to have filled up
_MOVING = Lock()  # two runs that name one output must not mix their files


class Staging(ExitStack):
    """Holds files in hidden folders beside their targets, until all can move into place together."""

    def __init__(self) -> None:
        super().__init__()
        self._staged: dict[Path, Path] = {}

    def add(self, target: Path) -> Path:
        """Return where to write a file, under the same name, with any companions."""
        if any(target.resolve() == other.resolve() for other in self._staged):
            raise FaultGridError(f"Two outputs are both named {target}. Give each its own file.")
        require_replaceable(target)
        try:
            for folder in reversed(target.parents):
                if not folder.is_dir():
                    folder.mkdir(exist_ok=True)
                    self.callback(_remove_if_empty, folder)
            self._staged[target] = self._hidden_folder(target.parent) / target.name
        except OSError as error:
            raise FaultGridError(
                f"Cannot write in the folder {target.parent}: {error.strerror}. Choose another folder."
            ) from error
        return self._staged[target]

    @contextmanager
    def moving_into_place(self) -> Iterator[None]:
        """Move every file to its target. If a move or the block fails, put all the older files back."""
        with _MOVING, ExitStack() as undo:
            for target, staged in self._staged.items():
                _require_room(target, staged.parent)
                written = {path.name: path for path in staged.parent.iterdir()}
                names = sorted(written.keys() | _companions(target))
                for name in names:
                    _require_own(target.with_name(name), target, written.get(name))
                older = self._hidden_folder(target.parent)
                for name in names:
                    if os.path.lexists(target.with_name(name)):
                        _move(target.with_name(name), older / name, undo)
                    if name in written:
                        _move(written[name], target.with_name(name), undo)
            yield
            undo.pop_all()

    def _hidden_folder(self, parent: Path) -> Path:
        return Path(
            self.enter_context(TemporaryDirectory(prefix=".faultgrid-", dir=parent, ignore_cleanup_errors=True))
        )


def require_replaceable(target: Path) -> None:
    """Refuse a name that belongs to a folder, a device or a write-protected file."""
    if not target.exists():
        return
    if not target.is_file() and target.suffix.lower() not in FOLDER_FORMATS:
        raise FaultGridError(f"{target} is a folder or a device. Give the output the name of a file.")
    if not os.access(target, os.W_OK):
        raise FaultGridError(f"{target} is read-only. Choose another name or folder for the output.")


def _companions(target: Path) -> set[str]:
    beside = COMPANIONS_BY_EXTENSION.get(target.suffix.lower(), ())
    return {target.name + ending for ending in COMPANIONS_OF_ANY} | {target.stem + ending for ending in beside}


def _require_own(companion: Path, target: Path, replacement: Path | None) -> None:
    """Refuse to change a file that only shares the target's stem, as top.shp's top.prj does with top.asc."""
    if companion.name.startswith(target.name) or not companion.exists():
        return
    is_shared = any(
        companion.suffix in endings and extension != target.suffix.lower() and target.with_suffix(extension).exists()
        for extension, endings in COMPANIONS_BY_EXTENSION.items()
    )
    is_own = target.exists() and not is_shared and not companion.is_dir()
    if not is_own and not (replacement and filecmp.cmp(replacement, companion, shallow=False)):
        raise FaultGridError(
            f"Writing {target} would replace {companion.name}, which belongs to other data. Choose another name."
        )


def _require_room(target: Path, folder: Path) -> None:
    """Notice a full disk, which some of GDAL's drivers pass over in silence."""
    try:
        with TemporaryFile(dir=folder) as probe:
            probe.write(bytes(SPARE_BYTES))
    except OSError as error:
        raise FaultGridError(
            f"Cannot write {target}: {error.strerror}. Free some space, or use another disk."
        ) from error


def _move(source: Path, destination: Path, undo: ExitStack) -> None:
    source.replace(destination)
    undo.callback(destination.replace, source)


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()
