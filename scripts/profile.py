"""Runs QGIS in a private profile, so that tests, demo and benchmark never touch the user's settings or plugins."""

from __future__ import annotations

import atexit
import functools
import json
import os
import shutil
import site
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


class Results(dict):
    """A tool's outputs by key, with everything it logged as `log` and its warnings as `warnings`."""

    def __init__(self, outputs, log, warnings):
        super().__init__(outputs)
        self.log = log
        self.warnings = warnings


class ProcessError(RuntimeError):
    """qgis_process failed; the message is what it printed."""


class Profile:
    """A QGIS profile under `folder`, driven through the real qgis_process."""

    def __init__(self, folder):
        self.folder = Path(folder).resolve()
        self.plugins = self.folder / "profiles" / "default" / "python" / "plugins"
        self.plugins.mkdir(parents=True, exist_ok=True)
        (self.folder / "runtime").mkdir(mode=0o700, exist_ok=True)
        self.variables = {
            "QGIS_CUSTOM_CONFIG_PATH": str(self.folder),
            "HOME": str(self.folder),
            "PYTHONUSERBASE": site.getuserbase(),  # scipy may be installed under the real home
            "XDG_CONFIG_HOME": str(self.folder / "config"),
            "XDG_DATA_HOME": str(self.folder / "data"),
            "XDG_RUNTIME_DIR": str(self.folder / "runtime"),
            "QT_QPA_PLATFORM": "offscreen",
            "PROJ_NETWORK": "OFF",
        }

    @classmethod
    def with_checkout(cls, folder):
        """A new profile in which this checkout is installed and enabled."""
        profile = cls(folder)
        (profile.plugins / "faultgrid").symlink_to(ROOT, target_is_directory=True)
        profile.command("plugins", "enable", "faultgrid")
        return profile

    @property
    def environment(self):
        """The variables for a QGIS process, which must find the plugin through the profile alone."""
        paths = os.environ.get("PYTHONPATH", "").split(os.pathsep)
        paths = [path for path in paths if path and not (Path(path) / "faultgrid").exists()]
        # A user's QGIS keeps its byte code, and compiling it at each start would be most of a short run.
        return {**os.environ, **self.variables, "PYTHONPATH": os.pathsep.join(paths), "PYTHONDONTWRITEBYTECODE": ""}

    def command(self, *arguments, standard_input=""):
        """Run `qgis_process ARGUMENTS` and return what it printed."""
        finished = subprocess.run(
            ["qgis_process", *arguments],
            input=standard_input,
            env=self.environment,
            capture_output=True,
            encoding="utf-8",
            check=False,
        )
        if finished.returncode:
            raise ProcessError(finished.stderr + finished.stdout)
        return finished.stdout

    def run(self, tool, **parameters):
        """Run a tool through qgis_process. Paths may be `Path` objects."""
        request = json.dumps({"inputs": parameters}, default=os.fspath)
        answer = json.loads(self.command("run", full_id(tool), "-", standard_input=request))
        log = answer.get("log", {})
        text = "\n".join(line for lines in log.values() for line in lines)
        return Results(answer["results"], text, log.get("warning", []))


def full_id(tool):
    """The Processing id of a tool; one with no provider named is this plugin's."""
    return tool if ":" in tool else f"faultgrid:{tool}"


@functools.cache
def start_qgis():
    """Start QGIS in this process, once, with a throwaway profile and the native algorithms."""
    profile = Profile(tempfile.mkdtemp(prefix="faultgrid-profile-"))
    atexit.register(shutil.rmtree, profile.folder, ignore_errors=True)
    os.environ.update(profile.variables)

    from qgis.analysis import QgsNativeAlgorithms
    from qgis.core import QgsApplication

    application = QgsApplication([], True)
    application.initQgis()
    sys.path.append(str(Path(application.pkgDataPath()) / "python" / "plugins"))  # where `processing` lives
    application.processingRegistry().addProvider(QgsNativeAlgorithms(application.processingRegistry()))
    return application


@functools.cache
def load_provider():
    """Register this plugin's provider with the QGIS in this process, once."""
    registry = start_qgis().processingRegistry()

    from ..processing_provider.provider import FaultGridProvider

    provider = FaultGridProvider()
    registry.addProvider(provider)
    return provider


def run_in_process(tool, **parameters):
    """Run a tool through `processing.run`. Paths may be `Path` objects, and OUTPUT is temporary unless given."""
    load_provider()

    import processing
    from qgis.core import QgsProcessingFeedback

    warnings = []

    class Feedback(QgsProcessingFeedback):
        def pushWarning(self, warning):
            warnings.append(warning)
            super().pushWarning(warning)

    feedback = Feedback()
    parameters = {key: str(value) if isinstance(value, Path) else value for key, value in parameters.items()}
    outputs = processing.run(full_id(tool), {"OUTPUT": "TEMPORARY_OUTPUT", **parameters}, feedback=feedback)
    return Results(outputs, feedback.textLog(), warnings)
