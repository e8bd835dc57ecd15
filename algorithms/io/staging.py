"""Writing a run's files so that a failure leaves nothing half-written and harms nothing that was there."""

from __future__ import annotations

import filecmp
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from threading import Lock

from ..core.messages import FaultGridError

# Statistics, overviews, masks, journals, indexes and a CRS left by an older file would be applied to the new one.
COMPANIONS_OF_ANY = (".aux.xml", ".ovr", ".msk")
COMPANIONS_BY_EXTENSION = {
    ".shp": (".prj", ".qpj", ".qix", ".sbn", ".sbx", ".cpg"),
    **dict.fromkeys((".asc", ".bil", ".bt", ".sdat"), (".prj",)),
}
FOLDER_FORMATS = (".gdb", ".zarr")
DATABASES, JOURNALS = (".gpkg", ".sqlite"), ("-wal", "-shm", "-journal")
SQLITE_BUSY_OR_LOCKED = (5, 6)
SPARE_BYTES = 1 << 16  # a disk with less room than this is taken to have filled up
_MOVING = Lock()  # two runs that name one output must not mix their files


class Staging(ExitStack):
    """Holds files in hidden folders beside their targets, until all can move into place together."""

    def __init__(self) -> None:
        super().__init__()
        self._staged: dict[Path, Path] = {}
        # Companions of the older files. A loaded layer may keep one open, or write it anew when it lets go.
        self.obsolete: list[Path] = []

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
                names = sorted(written.keys() | _companions(target, JOURNALS))
                for name in names:
                    _require_own(target.with_name(name), target, written.get(name))
                self.obsolete += [target.with_name(name) for name in _companions(target, ()) - written.keys()]
                older, is_database_open = self._hidden_folder(target.parent), False
                for name in names:  # a database comes before its journals
                    place = target.with_name(name)
                    if is_database_open and name.endswith(JOURNALS):
                        continue
                    if not _set_aside(place, older / name, undo):
                        self._overwrite(place, written.get(name), older / name, undo)
                        is_database_open |= place.suffix.lower() in DATABASES
                    elif name in written:
                        _move(written[name], place, undo)
            yield
            undo.pop_all()

    def _overwrite(self, place: Path, new: Path | None, older: Path, undo: ExitStack) -> None:
        """Give a file that cannot be moved its new contents, or none."""
        copy = _copy_database if place.suffix.lower() in DATABASES else shutil.copyfile
        copy(place, older)
        undo.callback(copy, older, place)
        if new is None:
            place.write_bytes(b"")
        else:
            copy(new, place)

    def _hidden_folder(self, parent: Path) -> Path:
        """On Windows, `tempfile` retries for hours without write access, and makes files only their owner can read."""
        folder = parent / f".faultgrid-{secrets.token_hex(6)}"
        folder.mkdir()
        self.callback(shutil.rmtree, folder, ignore_errors=True)
        return folder


def require_replaceable(target: Path) -> None:
    """Refuse a name that belongs to a folder, a device or a write-protected file."""
    if not target.exists():
        return
    if not target.is_file() and target.suffix.lower() not in FOLDER_FORMATS:
        raise FaultGridError(f"{target} is a folder or a device. Give the output the name of a file.")
    if not os.access(target, os.W_OK):
        raise FaultGridError(f"{target} is read-only. Choose another name or folder for the output.")
    if os.name == "nt" and target.is_file():  # elsewhere nothing holds a file, and closing it would drop SQLite's locks
        try:
            target.open("r+b").close()
        except PermissionError:
            raise FaultGridError(
                f"{target} is held by another program. Close it there, or choose another name."
            ) from None


def _companions(target: Path, journals: tuple[str, ...]) -> set[str]:
    beside = COMPANIONS_BY_EXTENSION.get(target.suffix.lower(), ())
    return {target.name + ending for ending in COMPANIONS_OF_ANY + journals} | {
        target.stem + ending for ending in beside
    }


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
        (probe := folder / ".probe").write_bytes(bytes(SPARE_BYTES))
        probe.unlink()
    except OSError as error:
        raise FaultGridError(
            f"Cannot write {target}: {error.strerror}. Free some space, or use another disk."
        ) from error


def _set_aside(place: Path, older: Path, undo: ExitStack) -> bool:
    """Move any file out of the way. Windows refuses that for one that is open, as a loaded layer's is."""
    try:
        if os.path.lexists(place):
            _move(place, older, undo)
    except PermissionError:
        return False
    return True


def _copy_database(source: Path, destination: Path) -> None:
    """Copy through SQLite, so that the connections that are open see a change and not damage."""
    import sqlite3

    def stop_if_busy(status: int, *_: int) -> None:
        if status in SQLITE_BUSY_OR_LOCKED:  # Python would wait for ever
            raise FaultGridError(f"{destination} is being read or written. Wait for that to end, and run again.")

    with closing(sqlite3.connect(source)) as original, closing(sqlite3.connect(destination)) as copy:
        original.backup(copy, progress=stop_if_busy)


def _move(source: Path, destination: Path, undo: ExitStack) -> None:
    source.replace(destination)
    undo.callback(destination.replace, source)


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()
