"""Brings the .ts files up to date with the toolbox's English: `make translations`. Qt Linguist edits them."""

from xml.sax.saxutils import escape

from ..processing_provider.translation import FOLDER, read_translations
from .profile import load_provider

HEAD = """\
<?xml version="1.0" encoding="utf-8"?>
<!DOCTYPE TS>
<!-- This translation is machine-made. Corrections are welcome. -->
<TS version="2.1" language="{language}" sourcelanguage="en">
<context>
<name>FaultGrid</name>
"""


def texts_of(tool):
    """All that the toolbox and the dialog show of a tool, by paragraph."""
    is_model = hasattr(tool, "helpContent")
    texts = [tool.displayName(), tool.group(), *(tool.helpContent().values() if is_model else [tool.shortHelpString()])]
    for parameter in tool.parameterDefinitions():
        texts += [
            parameter.description(),
            parameter.help(),
            *(parameter.options() if parameter.type() == "enum" else []),
        ]
    texts += [output.description() for output in tool.outputDefinitions()]
    return [paragraph for text in texts for paragraph in text.split("\n") if paragraph]


def english():
    """Each text once, in a steady order. QGIS must be running in English."""
    tools = sorted(load_provider().algorithms(), key=lambda tool: tool.id())
    return list(dict.fromkeys(text for tool in tools for text in texts_of(tool.create())))


def render(language, known):
    """Return a .ts file that keeps the known translations, and marks those that are missing."""
    messages = (
        f"<message>\n  <source>{escape(text)}</source>\n  "
        + (f"<translation>{escape(known[text])}</translation>" if text in known else '<translation type="unfinished"/>')
        + "\n</message>\n"
        for text in english()
    )
    return HEAD.format(language=language) + "".join(messages) + "</context>\n</TS>\n"


if __name__ == "__main__":
    for path in FOLDER.glob("*.ts"):
        path.write_text(render(path.stem.partition("_")[2], read_translations(path)), encoding="utf-8")
