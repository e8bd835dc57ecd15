"""Self-contained HTML pages. Every plain string is escaped, so users' text stays text; only Markup goes in as it is."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from html import escape
from pathlib import Path

STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #26323c; background: white; max-width: 56rem; margin: 2rem auto;
  padding: 0 1rem }
h1 { font-size: 1.6rem; margin-bottom: .3rem } h2 { font-size: 1.15rem; margin: 2rem 0 .5rem }
table { border-collapse: collapse; margin: .8rem 0 }
th, td { text-align: left; vertical-align: top; padding: .3rem 1.2rem .3rem 0; border-bottom: 1px solid #dde2e6 }
th { border-bottom-color: #26323c } .number { text-align: right; font-variant-numeric: tabular-nums }
.beside { display: flex; flex-wrap: wrap; align-items: flex-start; gap: 1.5rem }
.tight { white-space: nowrap } .note { color: #5d6b76 } svg { max-width: 100%; height: auto }
"""


class Markup(str):
    """Text that is already HTML."""

    __slots__ = ()


def element(name: str, *children: object, **attributes: object) -> Markup:
    """Write an HTML or SVG element. In an attribute's name, `class_` stands for class and `_` for a hyphen."""
    written = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{escape(str(value))}"' for key, value in attributes.items()
    )
    return Markup(f"<{name}{written}>{_joined(children)}</{name}>")


def table(heads: Sequence[str], rows: Iterable[Sequence[object]], numeric: Sequence[int] = ()) -> Markup:
    """Write a table, with the columns numbered in `numeric` set flush right."""

    def row(cell: str, values: Sequence[object]) -> Markup:
        styles = ({"class_": "number"} if column in numeric else {} for column in range(len(values)))
        return element("tr", *(element(cell, value, **style) for value, style in zip(values, styles, strict=True)))

    return element("table", row("th", heads), *(row("td", values) for values in rows))


def write_page(path: Path, title: str, *parts: object) -> None:
    """Write a page that needs no other file, with the title as its heading."""
    head = Markup('<meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">')
    page = element(
        "html",
        element("head", head, element("title", title), element("style", Markup(STYLE))),
        element("body", element("h1", title), *parts),
        lang="en",
    )
    path.write_text(f"<!DOCTYPE html>\n{page}\n", encoding="utf-8")


def _joined(parts: Iterable[object]) -> str:
    return "".join(part if isinstance(part, Markup) else escape(str(part), quote=False) for part in parts)
