"""Runs Python inside QGIS, first fetching QGIS from conda-forge if no suitable one is installed.

This starts on whatever Python the machine has, so it needs only the standard library and pip.
"""

from __future__ import annotations

import argparse
import asyncio
import os
import re
import shutil
import subprocess
import sys
import zlib
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
ENVIRONMENTS = ROOT / ".environments"
OLDEST_QGIS = (3, 40)
CONDA_INSTALLER = "py-rattler>=0.20,<1"
# Prints nothing unless Python and GDAL are as recent as the plugin needs.
VERSION_PROBE = """
import sys, scipy, osgeo.gdal, qgis.core
if sys.version_info >= (3, 10) and int(osgeo.gdal.VersionInfo()) >= 3080000:
    print(qgis.core.Qgis.version())
"""
# Conda packages set their variables in shell scripts, which some write for bash. PROJ's turns on the downloading of
# datum grids, which would make results depend on the network.
ACTIVATE = 'for script in "$CONDA_PREFIX"/etc/conda/activate.d/*.sh; do . "$script"; done; PROJ_NETWORK=OFF exec "$@"'


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--qgis-version", type=parse_version, help="such as 3.40; by default any that is supported")
    parser.add_argument("--test-packages", action="store_true", help="also provide test/requirements.txt")
    parser.add_argument("arguments", nargs="+", help="what to pass to Python, after --")
    options = parser.parse_args()

    launcher = []
    python = installed_python(options.qgis_version)
    if python is None:
        prefix = conda_environment(options.qgis_version)
        python = prefix / "bin" / "python"
        launcher = ["bash", "-c", ACTIVATE, "activate"]
        os.environ["CONDA_PREFIX"] = str(prefix)
        os.environ["PYTHONNOUSERSITE"] = "1"  # the user's own numpy may not suit this QGIS
        prepend("PATH", python.parent)
    if options.test_packages:
        python = with_test_packages(python)
    prepend("PYTHONPATH", import_path())
    command = [*launcher, str(python), *options.arguments]
    os.execvp(command[0], command)


def parse_version(text):
    match = re.match(r"(\d+)\.(\d+)", text)
    if not match or (version := (int(match[1]), int(match[2]))) < OLDEST_QGIS:
        raise argparse.ArgumentTypeError(f'"{text}" is not a QGIS version of 3.40 or later.')
    return version


def installed_python(wanted):
    """The Python of the QGIS on the PATH, or None if that is missing, incomplete, too old or of another version."""
    command = shutil.which("qgis_process")
    if command is None:
        return None
    python = shutil.which("python3", path=Path(command).parent) or sys.executable
    probe = subprocess.run([python, "-c", VERSION_PROBE], capture_output=True, text=True, check=False)
    try:
        version = parse_version(probe.stdout)
    except argparse.ArgumentTypeError:
        return None
    return Path(python) if wanted in (None, version) else None


def conda_environment(version):
    """The prefix of an environment that holds the packages in environment.yml."""
    listed = (ROOT / "environment.yml").read_text(encoding="utf-8").partition("dependencies:")[2]
    if version:
        listed = re.sub(r"qgis=\S+", "qgis={}.{}".format(*version), listed)
    packages = re.findall(r"- (\S+)", listed)
    # QGIS's activation script breaks on a path with a space in it.
    parent = Path.home() / ".cache" / "faultgrid" if " " in str(ENVIRONMENTS) else ENVIRONMENTS
    prefix = parent / re.search(r"qgis=\S+", listed)[0].replace("=", "-")

    def create():
        say(f"Installing {', '.join(packages)} from conda-forge into {prefix} (about 3 GB, once).")
        install_conda_packages(packages, prefix)

    build_once(prefix, " ".join(packages), create)
    return prefix


def plain_python(version):
    """A Python from conda-forge, with no packages."""
    prefix = ENVIRONMENTS / f"python-{version}"
    build_once(prefix, version, lambda: install_conda_packages([f"python={version}"], prefix))
    return prefix / "bin" / "python"


def install_conda_packages(packages, prefix, platform=None):
    """Install for this machine, or for another platform, such as "win-64"."""
    installer = ENVIRONMENTS / f"installer-{sys.implementation.cache_tag}"
    build_once(
        installer,
        CONDA_INSTALLER,
        lambda: pip_install(sys.executable, "--target", installer, CONDA_INSTALLER),
    )
    sys.path.insert(0, str(installer))
    import rattler

    async def solve_and_install():
        platforms, facts = ([platform, "noarch"], []) if platform else (None, rattler.VirtualPackage.detect())
        records = await rattler.solve(["conda-forge"], packages, platforms=platforms, virtual_packages=facts)
        target = platform and rattler.Platform(platform)
        await rattler.install(records, prefix, platform=target, show_progress=sys.stderr.isatty())

    try:
        asyncio.run(solve_and_install())
    except Exception as error:  # noqa: BLE001 - the installer's errors share no base class
        sys.exit(f"{packages[0]} could not be installed from conda-forge: {error}\nCheck the network.")


def with_test_packages(python):
    """A Python that sees the packages of `python`, and test/requirements.txt in a virtual environment on top."""
    requirements = ROOT / "test" / "requirements.txt"
    folder = ENVIRONMENTS / f"test-packages-{zlib.crc32(bytes(python.resolve())):08x}"
    layered = folder / "bin" / "python"

    def create():
        say(f"Installing test/requirements.txt into {folder}.")
        subprocess.run([python, "-m", "venv", "--system-site-packages", "--without-pip", folder], check=True)
        pip_install(layered, "--requirement", requirements)

    build_once(folder, requirements.read_text(encoding="utf-8"), create)
    return layered


def pip_install(python, *arguments):
    command = [python, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", *arguments]
    finished = subprocess.run(command, capture_output=True, text=True, check=False)
    if finished.returncode:
        sys.exit(f"{finished.stderr}\nThe set-up needs a network connection and pip (on Debian, python3-pip).")


def build_once(folder, recipe, create):
    """Call `create` to fill `folder` afresh, unless it was completed in this place from the same recipe."""
    stamp = folder / "recipe.txt"
    recipe = f"{folder}\n{recipe}"
    if stamp.exists() and stamp.read_text(encoding="utf-8") == recipe:
        return
    shutil.rmtree(folder, ignore_errors=True)
    create()
    stamp.write_text(recipe, encoding="utf-8")


def import_path():
    """A folder from which the checkout imports as `faultgrid`, whatever it is called itself."""
    link = ENVIRONMENTS / "path" / "faultgrid"
    if not link.is_symlink():
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(Path("..", ".."), target_is_directory=True)
    return link.parent


def prepend(variable, folder):
    os.environ[variable] = os.pathsep.join(filter(None, [str(folder), os.environ.get(variable)]))


def say(message):
    print(message, file=sys.stderr, flush=True)


if __name__ == "__main__":
    main()
