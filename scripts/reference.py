"""Writes docs/reference.md from the tools as QGIS has registered them: `make reference`."""

from itertools import groupby

from .profile import ROOT, load_provider

PAGE = ROOT / "docs" / "reference.md"
INTRODUCTION = """\
# Tool reference

Generated from the registered tools by `make reference`. Run any of them from the toolbox, a model, or a shell:

```sh
qgis_process run faultgrid:exampledata -- OUTPUT=example.gpkg
```

Parameters in **bold** are required. Those marked ⁺ are under Advanced in the dialog.
"""
KINDS = {
    "source": "vector layer",
    "raster": "raster layer",
    "multilayer": "list",
    "boolean": "true or false",
    "enum": "option",
    "string": "text",
    "crs": "CRS",
    "sink": "vector output",
    "rasterDestination": "raster output",
    "fileDestination": "file output",
    "folderDestination": "folder output",
    "vectorDestination": "vector output",
}


def render():
    registered = [tool.create() for tool in load_provider().algorithms()]  # a model gains its outputs only here
    tools = sorted(registered, key=lambda tool: (tool.group(), tool.displayName()))
    parts = [INTRODUCTION]
    for group, members in groupby(tools, lambda tool: tool.group()):
        parts += [f"## {group}\n", *map(_tool, members)]
    return "\n".join(parts)


def _tool(tool):
    is_model = hasattr(tool, "helpContent")
    manual = tool.helpContent()["ALG_DESC"] if is_model else tool.shortHelpString()
    paragraphs = "\n\n".join(_escaped(line) for line in manual.splitlines() if line)
    parameters = [parameter for parameter in tool.parameterDefinitions() if not _has_flag(parameter, "Hidden")]
    rows = [
        _row(parameter, tool.helpContent().get(parameter.name(), "") if is_model else "") for parameter in parameters
    ]
    keys = {parameter.name() for parameter in parameters}
    further = [
        f"`{output.name()}` ({output.description()})"
        for output in tool.outputDefinitions()
        if output.name() not in keys
    ]
    table = "\n".join(["| Key | Label | Type | Meaning |", "|---|---|---|---|", *rows])
    returns = f"\nAlso returns {', '.join(further)}.\n" if further else ""
    return f"### {tool.displayName()}\n\n`{tool.id()}`\n\n{paragraphs}\n\n{table}\n{returns}"


def _row(parameter, model_help):
    is_required = not _has_flag(parameter, "Optional") and parameter.defaultValue() is None
    key = f"**`{parameter.name()}`**" if is_required else f"`{parameter.name()}`"
    meaning = model_help or parameter.help()
    if parameter.type() == "enum":
        meaning += " " + "; ".join(f"{number} {option}" for number, option in enumerate(parameter.options())) + "."
    if (default := parameter.defaultValue()) is not None:
        meaning += f" Default: {str(default).lower().removesuffix('.0')}."
    cells = (
        key + "⁺" * _has_flag(parameter, "Advanced"),
        parameter.description(),
        KINDS.get(parameter.type(), parameter.type()),
    )
    return f"| {' | '.join(cells)} | {_escaped(meaning.strip())} |"


def _has_flag(parameter, name):
    from qgis.core import Qgis

    return bool(parameter.flags() & getattr(Qgis.ProcessingParameterFlag, name))


def _escaped(text):
    return text.replace("|", r"\|").replace("<", "&lt;").replace("*", r"\*")


if __name__ == "__main__":
    PAGE.write_text(render(), encoding="utf-8")
