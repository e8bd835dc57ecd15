"""A file's bytes, made ready to be split into rows."""

from __future__ import annotations

from codecs import BOM_UTF8
from pathlib import Path

from ...core.messages import FaultGridError

LARGEST_FILE = 1_000_000_000  # bytes; reading takes about five times the file in memory
HEAD = 1 << 17  # bytes in which to look for a header
PLAIN_SPELLINGS = {"\r\n": "\n", "\r": "\n", "\N{MINUS SIGN}": "-", "\N{NO-BREAK SPACE}": " "}


def read_bytes(path: Path, at_most: int = -1) -> bytes:
    """Return a file, or its start. One that is too large is refused unread."""
    if not path.is_file():
        raise FaultGridError(f"There is no file {path}. Check its name and folder.")
    if path.stat().st_size > LARGEST_FILE:
        raise FaultGridError(f"{path.name} is over the limit of {LARGEST_FILE / 1e9:g} GB. Export it in parts.")
    if not path.stat().st_size:
        raise FaultGridError(f"{path.name} is empty. Export it again.")
    with path.open("rb") as file:
        return file.read(at_most)


def read_text(path: Path, at_most: int = -1) -> bytes:
    """Return a file, or its start, with plain line breaks and one more at each end."""
    text = b"\n".join([b"", read_bytes(path, at_most).removeprefix(BOM_UTF8), b""])
    if b"\0" in text:
        raise FaultGridError(f"{path.name} is binary or UTF-16. Export it as ASCII, or save it as UTF-8.")
    for typed, plain in PLAIN_SPELLINGS.items():
        if typed.encode()[0] in text:  # one byte is found far sooner than several
            text = text.replace(typed.encode(), plain.encode())
    return text
