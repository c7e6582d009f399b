"""Small pieces of the sentences that users read."""

import re
import unicodedata
from collections.abc import Iterable
from typing import Literal


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(items: Iterable[str]) -> str:
    """Such as "a, b and c"."""
    *rest, last = items
    return f"{', '.join(rest)} and {last}" if rest else last


def printable(text: str, keep: str = "") -> str:
    """Someone else's text, without the control characters that could steer a terminal."""
    return "".join(c if c.isprintable() or c in keep else " " for c in text)


def normalized(form: Literal["NFC", "NFKC"], text: str) -> str:
    """Unicode normalization. A run of over 30 accents is cut, since it takes quadratic time."""
    return unicodedata.normalize(form, re.sub(r"([^\w\0-\x7f]{30})[^\w\0-\x7f]+", r"\1", text))
