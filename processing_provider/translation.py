"""The toolbox in QGIS's language. Qt's .ts files are read as they are, so that nothing compiled has to be shipped."""

from __future__ import annotations

from functools import cache
from pathlib import Path

from qgis.core import QgsApplication, QgsProcessingParameterDefinition, QgsProcessingParameterEnum
from qgis.PyQt.QtXml import QDomDocument

FOLDER = Path(__file__).parent / "i18n"


def translated(text: str) -> str:
    """Return a text in QGIS's language, paragraph by paragraph, as far as there is a translation."""
    return "\n".join(_in_use().get(paragraph, paragraph) for paragraph in text.split("\n"))


def translate_parameter(parameter: QgsProcessingParameterDefinition) -> None:
    """Translate a parameter's label, help and options, in place."""
    if not _in_use():
        return
    parameter.setDescription(translated(parameter.description()))
    parameter.setHelp(translated(parameter.help()))
    if isinstance(parameter, QgsProcessingParameterEnum):
        parameter.setOptions([translated(option) for option in parameter.options()])


def read_translations(path: Path) -> dict[str, str]:
    """Return the finished translations in a .ts file, by their English."""
    document = QDomDocument()
    document.setContent(path.read_bytes())
    messages = document.elementsByTagName("message")
    pairs = (
        [messages.at(number).firstChildElement(tag).text() for tag in ("source", "translation")]
        for number in range(messages.count())
    )
    return {source: translation for source, translation in pairs if translation}


@cache  # QGIS changes its language only when it starts
def _in_use() -> dict[str, str]:
    path = FOLDER / f"faultgrid_{QgsApplication.locale()[:2]}.ts"
    return read_translations(path) if path.is_file() else {}
