"""Putting files in place while their older selves are open. Under `make test-windows`, that forbids moving them."""

import os
import sqlite3
import stat
from contextlib import closing
from pathlib import Path

import pytest

from ....algorithms.core.messages import FaultGridError
from ....algorithms.io.staging import Staging


def replace(target, write, fails=False):
    with Staging() as staging:
        write(staging.add(target))
        with staging.moving_into_place():
            if fails:
                raise FaultGridError("The last step failed.")
    return staging


def write_table(path, value, journal="delete"):
    with closing(sqlite3.connect(path)) as database, database:
        database.execute(f"PRAGMA journal_mode={journal}")
        database.execute(f"CREATE TABLE heights AS SELECT {value} AS z")


def test_an_open_file_is_replaced_and_its_open_overviews_go(tmp_path):
    target, overviews = tmp_path / "dem.tif", tmp_path / "dem.tif.ovr"
    target.write_text("old and long")
    overviews.write_text("old")
    with target.open("rb"), overviews.open("rb"):
        with pytest.raises(FaultGridError, match="last step"):
            replace(target, lambda path: path.write_text("new"), fails=True)
        assert (target.read_text(), overviews.read_text()) == ("old and long", "old")
        assert overviews in replace(target, lambda path: path.write_text("new")).obsolete
    assert {path: path.read_text() for path in tmp_path.iterdir() if path.stat().st_size} == {target: "new"}


@pytest.mark.parametrize("journal", ["delete", "wal"])
def test_an_open_database_is_replaced(tmp_path, journal):
    write_table(target := tmp_path / "a.gpkg", 1, journal)
    with closing(sqlite3.connect(target)) as reader:
        assert reader.execute("SELECT z FROM heights").fetchall() == [(1,)]
        replace(target, lambda path: write_table(path, 2))
    with closing(sqlite3.connect(target)) as reader:
        assert reader.execute("SELECT z FROM heights").fetchall() == [(2,)]


def test_the_hidden_folder_is_as_readable_as_any_other(tmp_path):
    (tmp_path / "plain").mkdir()
    with Staging() as staging:
        hidden = staging.add(tmp_path / "a.tif").parent
        assert stat.S_IMODE(hidden.stat().st_mode) == stat.S_IMODE((tmp_path / "plain").stat().st_mode)


def test_a_folder_without_write_access_is_tried_once(tmp_path, monkeypatch):
    tries = []

    def refuse(path, *_):  # the tests may run as root, whom no folder refuses
        tries.append(Path(path))
        assert len(tries) == 1
        raise PermissionError(13, "Access is denied")

    monkeypatch.setattr(os, "mkdir", refuse)
    with Staging() as staging, pytest.raises(FaultGridError, match=r"Cannot write in the folder .*: Access is denied"):
        staging.add(tmp_path / "a.tif")
