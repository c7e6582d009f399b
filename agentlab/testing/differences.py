"""Show how a request differs from the most similar one on a tape."""

import json
import os
from collections.abc import Iterable, Iterator
from typing import Any
from unicodedata import normalize

from agentlab.core.wire import Json

MOST_SHOWN = 6
BEFORE, AFTER = 40, 120  # characters shown around the first one that differs


def difference_from_nearest(request: Json, recorded: Iterable[Json]) -> str:
    sent = dict(_values(request))
    others = (dict(_values(other)) for other in recorded)
    nearest = max(others, key=lambda other: _likeness(sent, other), default=None)
    if nearest is None:
        return "The tape is empty."
    places = [place for place in sent | nearest if sent.get(place) != nearest.get(place)]
    lines = ["The most similar request on it differs in:"]
    for place in places[:MOST_SHOWN]:
        old, new = (values.get(place, "(nothing)") for values in (nearest, sent))
        if normalize("NFKC", old) == normalize("NFKC", new):  # they look alike, so show the codes
            old, new = (text.encode("ascii", "backslashreplace").decode() for text in (old, new))
        start = max(0, _shared(old, new) - BEFORE)
        lines += [f"  {place}", f"    tape: {_part(old, start)}", f"    sent: {_part(new, start)}"]
    if len(places) > MOST_SHOWN:
        lines.append(f"  and {len(places) - MOST_SHOWN} more places")
    return "\n".join(lines if places else [*lines, "  the order of a schema's properties"])


def _values(value: Any, place: str = "") -> Iterator[tuple[str, str]]:
    """Each plain value, by a path such as messages[0].content."""
    if isinstance(value, dict) and value:
        for key, part in value.items():
            yield from _values(part, f"{place}.{key}" if place else key)
    elif isinstance(value, list) and value:
        for number, part in enumerate(value):
            yield from _values(part, f"{place}[{number}]")
    else:
        yield place, json.dumps(value, ensure_ascii=False)


def _likeness(sent: dict[str, str], other: dict[str, str]) -> tuple[int, int]:
    """First by the fewest places that differ, and then by how late in them they do."""
    places = {place for place, _ in sent.items() ^ other.items()}
    return -len(places), sum(_shared(sent.get(place, ""), other.get(place, "")) for place in places)


def _shared(one: str, other: str) -> int:
    """The length of their common start."""
    return len(os.path.commonprefix([one, other]))  # noqa: RUF071 (these are not paths)


def _part(text: str, start: int) -> str:
    end = start + BEFORE + AFTER
    return ("…" if start else "") + text[start:end] + ("…" if len(text) > end else "")
