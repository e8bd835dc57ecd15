"""The plugin as a whole: its imports run one way, it loads lightly, and its zip is fit to publish."""

import ast
import json
import re
import subprocess
import sys
import zipfile
from graphlib import TopologicalSorter
from pathlib import Path, PurePosixPath

import pytest
from qgis.core import QgsProcessingException

from ..scripts import environment, package
from ..scripts.profile import ROOT, Profile

SOURCES = [file for file in package.shipped_files() if file.suffix == ".py"]
NUMERICS = {"numpy", "scipy", "osgeo"}
STANDARD_LIBRARY = sys.stdlib_module_names
# The parts of algorithms/, lowest first.
LAYERS = ["core", "geometry", "faults", "contours", "framework", "gridding", "stacks", "checks", "io", "reports"]
LAYERS += ["synthetic", "api"]


def imported_modules(file, *, at_run_time=False):
    """All that a source file imports, even inside a function. Relative imports are named from `ROOT`."""
    folder = ("ROOT", *file.parts[:-1])
    tree = ast.parse((ROOT / file).read_bytes())
    if at_run_time:
        tree.body = [node for node in tree.body if not ast.unparse(node).startswith("if TYPE_CHECKING")]
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = folder[: len(folder) + 1 - node.level] if node.level else ()
            yield from (".".join(filter(None, [*base, node.module, alias.name])) for alias in node.names)


def imports_outside(files, allowed):
    prefixes = tuple(f"{name}." for name in allowed | STANDARD_LIBRARY)
    return [
        (str(file), name) for file in files for name in imported_modules(file) if not f"{name}.".startswith(prefixes)
    ]


def test_algorithms_import_neither_qgis_nor_the_provider():
    files = [file for file in SOURCES if file.parts[0] == "algorithms"]
    assert files
    assert imports_outside(files, NUMERICS | {"ROOT.algorithms"}) == []


def test_each_part_of_the_algorithms_imports_only_from_those_below_it():
    files = [file for file in SOURCES if file.parts[0] == "algorithms" and file.parts[1] != "__init__.py"]
    assert {Path(file.parts[1]).stem for file in files} == set(LAYERS)
    allowed = NUMERICS - {"osgeo"}
    for layer in LAYERS:
        allowed.add(f"ROOT.algorithms.{layer}")
        own = [file for file in files if Path(file.parts[1]).stem == layer]
        assert imports_outside(own, allowed | ({"osgeo"} if layer == "io" else set())) == []


def test_no_modules_import_each_other_in_a_circle():
    files = {".".join(["ROOT", *file.with_suffix("").parts]): file for file in SOURCES}
    imports = {
        module: {
            name if name in files else name.rpartition(".")[0] for name in imported_modules(file, at_run_time=True)
        }
        for module, file in files.items()
    }
    assert set(files) <= set(TopologicalSorter(imports).static_order())


def test_the_plugin_imports_only_what_comes_with_qgis():
    own = {"ROOT.algorithms", "ROOT.processing_provider", "ROOT.plugin"}
    assert imports_outside(SOURCES, NUMERICS | own | {"qgis", "processing"}) == []


# QGIS's bindings import the numerics themselves where they can, so make them unavailable rather than look for them.
# They also import shapely if it is installed, which cannot start without numpy.
LOAD_WITHOUT_NUMERICS = f"""
import sys
sys.modules.update(dict.fromkeys({sorted(NUMERICS | {"shapely"})}))
from faultgrid.scripts.profile import load_provider
import faultgrid.plugin
print(len(load_provider().algorithms()))
"""


def test_the_provider_loads_without_the_numerics(provider, tmp_path):
    (tmp_path / "faultgrid").symlink_to(ROOT, target_is_directory=True)
    finished = subprocess.run(
        [sys.executable, "-c", LOAD_WITHOUT_NUMERICS], cwd=tmp_path, capture_output=True, text=True, check=False
    )
    assert finished.returncode == 0, finished.stderr
    assert int(finished.stdout) == len(provider.algorithms()) > 0


def test_an_old_gdal_gets_one_clear_sentence(run, monkeypatch):
    monkeypatch.setattr("faultgrid.processing_provider.requirements.OLDEST_GDAL", 99_00_00_00)
    with pytest.raises(QgsProcessingException, match=r"needs GDAL 3.8 or later, but this QGIS has \d.*a newer build"):
        run("exampledata")


LOAD_AS_QGIS_DOES = """
import faultgrid
from unittest.mock import Mock
desktop = Mock()
faultgrid.classFactory(None).initProcessing()
plugin = faultgrid.classFactory(desktop)
plugin.initGui()
plugin.unload()
print(desktop.messageBar().pushCritical.call_args[0][1])
"""


def test_python_3_9_gets_one_clear_sentence(tmp_path):
    package.install(tmp_path)
    command = [environment.plain_python("3.9"), "-E", "-c", LOAD_AS_QGIS_DOES]
    finished = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert re.fullmatch(r"FaultGrid needs Python 3.10 or later, but this QGIS has 3\.9\.\d+: .*\n", finished.stderr)
    assert finished.stdout == finished.stderr


def test_every_tool_has_an_icon(provider):
    tools = [tool for tool in provider.algorithms() if not hasattr(tool, "childAlgorithms")]
    assert [tool.name() for tool in tools if not (ROOT / "icons" / f"{tool.name()}.svg").is_file()] == []


@pytest.fixture(scope="module")
def plugin_zip(tmp_path_factory):
    return package.build_zip(tmp_path_factory.mktemp("dist"))


def test_the_zip_meets_the_plugin_repository_rules(plugin_zip):
    assert plugin_zip.stat().st_size < 25e6
    with zipfile.ZipFile(plugin_zip) as archive:
        contents = {PurePosixPath(name): archive.read(name) for name in archive.namelist()}
    assert {path.parts[0] for path in contents} == {"faultgrid"}
    for required in ("LICENSE", "metadata.txt", "__init__.py", "plugin.py", package.read_metadata()["icon"]):
        assert PurePosixPath("faultgrid", required) in contents
    assert [path for path in contents if {"test", "__pycache__"} & set(path.parts)] == []
    assert [path for path, content in contents.items() if b"\0" in content] == []


def test_metadata_declares_a_processing_plugin_for_qgis_3_40_and_4():
    metadata = package.read_metadata()
    assert all(metadata[key] for key in ("name", "version", "description", "about", "author"))
    assert (metadata["qgisMinimumVersion"], metadata["qgisMaximumVersion"]) == ("3.40", "4.99")
    assert metadata.getboolean("hasProcessingProvider")


@pytest.mark.parametrize("folder", ["faultgrid", "faultgrid-main"])
def test_the_zip_runs_outside_the_checkout_under_any_name(provider, tmp_path, folder):
    profile = Profile(tmp_path / "profile")
    package.install(profile.plugins).rename(profile.plugins / folder)
    profile.command("plugins", "enable", folder)

    listed = json.loads(profile.command("list", "--json"))["providers"]["faultgrid"]["algorithms"]
    assert set(listed) == {tool.id() for tool in provider.algorithms()}
    assert Path(profile.run("exampledata", OUTPUT=tmp_path / "example.gpkg")["OUTPUT"]).is_file()


WITHOUT_GDAL_OR_QGIS = """
import re, sys
sys.modules.update(osgeo=None, qgis=None)
exec(re.search(r"```python\\n(.*?)```", sys.stdin.read(), re.DOTALL)[1])
assert "site" in sys.modules["faultgrid"].__file__
"""


def test_the_wheel_gives_the_api_with_only_numpy_and_scipy(tmp_path):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    (wheel,) = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path / "site")
    (facts,) = (tmp_path / "site").glob(f"faultgrid-{package.read_metadata()['version']}.dist-info/METADATA")
    assert re.findall(r"Requires-Dist: (\w+)", facts.read_text("utf-8")) == ["numpy", "scipy"]
    assert {path.name for path in (tmp_path / "site" / "faultgrid").iterdir()} == {"__init__.py", "algorithms"}
    command, manual = [sys.executable, "-c", WITHOUT_GDAL_OR_QGIS], (ROOT / "docs" / "python.md").read_bytes()
    subprocess.run(command, input=manual, cwd=tmp_path / "site", check=True)


def test_installing_again_drops_stale_files(tmp_path):
    stale = package.install(tmp_path) / "stale.py"
    stale.touch()
    assert (package.install(tmp_path) / "metadata.txt").is_file()
    assert not stale.exists()
    assert [path.name for path in tmp_path.iterdir()] == ["faultgrid"]


def test_installing_never_replaces_a_clone(tmp_path):
    history = package.install(tmp_path) / ".git"
    history.mkdir()
    with pytest.raises(SystemExit, match="left alone"):
        package.install(tmp_path)
    assert history.exists()
