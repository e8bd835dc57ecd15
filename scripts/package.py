"""Builds the plugin zip, and installs its contents into a QGIS profile. Needs only the standard library."""

from __future__ import annotations

import argparse
import configparser
import os
import shutil
import sys
import tempfile
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
SHIPPED_FILES = ("metadata.txt", "__init__.py", "plugin.py", "LICENSE", "README.md", "CHANGELOG.md")
SHIPPED_FOLDERS = ("algorithms", "processing_provider", "icons")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["zip", "install"])
    parser.add_argument("--profile", default="default", help="the name of the QGIS profile to install into")
    parser.add_argument("--plugins", type=Path, help="the plugins folder to install into, in place of a profile's")
    options = parser.parse_args()
    if options.action == "zip":
        print(build_zip(ROOT / "dist"))
    else:
        target = install(options.plugins.expanduser() if options.plugins else plugins_folder(options.profile))
        print(f"Installed in {target}\nRestart QGIS, and tick FaultGrid under Plugins > Manage and Install Plugins.")


def read_metadata():
    parser = configparser.ConfigParser()
    parser.read(ROOT / "metadata.txt", encoding="utf-8")
    return parser["general"]


def shipped_files():
    """The files that users get, relative to the root: no hidden ones, byte code or editor backups."""
    paths = [ROOT / name for name in SHIPPED_FILES]
    paths += [path for folder in SHIPPED_FOLDERS for path in (ROOT / folder).rglob("*")]
    files = sorted(path.relative_to(ROOT) for path in paths if path.is_file())
    return [
        file
        for file in files
        if not file.name.endswith((".pyc", "~")) and not any(part.startswith(".") for part in file.parts)
    ]


def build_zip(folder):
    """Write the zip into `folder`. It holds no dates, so the same source gives the same bytes."""
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"faultgrid-{read_metadata()['version']}.zip"
    with zipfile.ZipFile(path, "w") as archive:
        for file in shipped_files():
            entry = zipfile.ZipInfo(f"faultgrid/{file.as_posix()}")
            entry.external_attr = 0o100644 << 16  # a plain file that all may read
            archive.writestr(entry, (ROOT / file).read_bytes(), zipfile.ZIP_DEFLATED)
    return path


def install(plugins):
    """Unpack the zip into the folder `plugins`, in place of an earlier installation but never of a checkout."""
    target = plugins / "faultgrid"
    is_checkout = target.is_symlink() or (target / ".git").exists() or (target / "Makefile").exists()
    if is_checkout or (target.exists() and not (target / "metadata.txt").exists()):
        sys.exit(f"{target} is a checkout, a link or some other folder, and was left alone. Move it away first.")
    plugins.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=plugins) as name:
        staging = Path(name)
        shutil.unpack_archive(build_zip(staging), staging)
        if target.exists():
            target.rename(staging / "replaced")
        (staging / "faultgrid").rename(target)
    return target


def plugins_folder(profile):
    """Where the newest QGIS that this user has run keeps the plugins of `profile`."""
    data = {
        "darwin": Path.home() / "Library" / "Application Support",
        "win32": os.environ.get("APPDATA"),
    }.get(sys.platform, os.environ.get("XDG_DATA_HOME") or Path.home() / ".local" / "share")
    settings = Path(data, "QGIS")
    newest = max(settings.glob("QGIS[34]"), default=settings / "QGIS3")
    return Path(os.environ.get("QGIS_CUSTOM_CONFIG_PATH") or newest) / "profiles" / profile / "python" / "plugins"


if __name__ == "__main__":
    main()
