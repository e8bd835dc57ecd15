"""Imports the checkout as `faultgrid`, whatever its folder is called, and offers the real QGIS as fixtures."""

import importlib
import importlib.util
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

ROOT = Path(__file__).resolve().parents[1]

if "faultgrid" not in sys.modules:
    specification = importlib.util.spec_from_file_location("faultgrid", ROOT / "__init__.py")
    sys.modules["faultgrid"] = importlib.util.module_from_spec(specification)
    specification.loader.exec_module(sys.modules["faultgrid"])

from faultgrid.scripts import profile  # noqa: E402

settings.register_profile(
    "quick", max_examples=25, derandomize=True, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("quick")


class PackageModule(pytest.Module):
    """A test module imported under `faultgrid.test`, so that relative and absolute imports give the same classes."""

    def _getobj(self):
        parts = self.path.resolve().relative_to(ROOT).with_suffix("").parts
        return importlib.import_module(".".join(["faultgrid", *parts]))


def pytest_pycollect_makemodule(module_path, parent):
    return PackageModule.from_parent(parent, path=module_path)


@pytest.fixture(scope="session")
def qgis_app():
    """The running QgsApplication."""
    return profile.start_qgis()


@pytest.fixture(scope="session")
def provider():
    """The plugin's provider, registered with QGIS."""
    return profile.load_provider()


@pytest.fixture(scope="session")
def run():
    """`run("contourstodem", CONTOURS=layer)` through `processing.run`: the outputs, with `.log` and `.warnings`."""
    profile.load_provider()
    return profile.run_in_process


@pytest.fixture(scope="session")
def qgis_process(tmp_path_factory):
    """Like `run`, but through the real command, so layers are given as paths. A failure raises `ProcessError`."""
    return profile.Profile.with_checkout(tmp_path_factory.mktemp("profile")).run
