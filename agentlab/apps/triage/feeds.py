"""Logs, metrics and history from local files: the lines that name a service, near a time."""

import json
import math
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from agentlab.apps.triage.records import json_records
from agentlab.apps.triage.times import ZONES, read_time
from agentlab.apps.triage.types import Alert, Evidence, Feed, fold

LONGEST_LINE = 300
ZEROS_AND_COLOURS = re.compile(r"\0+|\x1b\[[\d;]*m")
JSON_ARRAY = re.compile(r'\s*\[\s*\{\s*"')
WORD = re.compile(r"\w(?:[\w.:-]*\w)?")
TIME = re.compile(
    r"\d{4}-\d\d-\d\d(?:[T ]\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?(?i:[AP]M)\b)?"
    rf"(?:Z|[+-]\d\d(?::?\d\d)?| [+-]\d\d:?\d\d\b| (?:{'|'.join(ZONES)})\b(?:[+-][\d:]+)?)?)?"
    r"|(?<![\w.])[12]\d{9}(?:\d{3})?\b"
)


class Reach(NamedTuple):
    back: float  # seconds before the alert
    fresh_for: float
    most_lines: int


REACH = {
    "logs": Reach(900, 60, 20),
    "metrics": Reach(900, 60, 10),
    "history": Reach(math.inf, 24 * 3600, 5),
}


def text_feed(name: str, text: str, alerts: Iterable[Alert]) -> Feed:
    """Index `text` once for the services of `alerts`. Plain text, CSV and JSON all work."""
    reach, lines = REACH[name], _lines(text)
    wanted = {_index_word(alert.service) for alert in alerts}
    dated: dict[str, list[tuple[float, int]]] = defaultdict(list)
    undated: dict[str, list[int]] = defaultdict(list)
    for number, line in enumerate(lines, 1):
        if words := wanted.intersection(map(_without_port, WORD.findall(fold(line)))):
            moment = read_time(found[0]) if (found := TIME.search(line)) else None
            for word in words:
                if moment is None:
                    undated[word].append(number)
                else:
                    dated[word].append((moment, number))
    for entries in dated.values():
        entries.sort()

    async def fetch(alert: Alert) -> Evidence:
        word = _index_word(alert.service)
        entries, since, until = dated[word], -math.inf, math.inf
        if alert.starts is not None:  # by slot, so that a cached answer equals a fresh one
            slot = alert.starts // reach.fresh_for * reach.fresh_for
            since, until = slot - reach.back, slot + reach.fresh_for
        end = bisect_left(entries, (until, 0))
        start = max(bisect_left(entries, (since, 0)), end - reach.most_lines)
        numbers = undated[word][-reach.most_lines :] + [n for _, n in entries[start:end]]
        return {f"{name}:{n}": lines[n - 1][:LONGEST_LINE] for n in numbers[-reach.most_lines :]}

    return Feed(name, fetch, reach.fresh_for)


def _lines(text: str) -> list[str]:
    text = ZEROS_AND_COLOURS.sub("", text)
    if JSON_ARRAY.match(text):  # however it is laid out, each record counts as one line
        records = (json.dumps(record.value, ensure_ascii=False) for record in json_records(text))
        text = "\n".join(records).encode(errors="replace").decode()
    return text.split("\n")


def _index_word(service: str) -> str:
    return _without_port(max(WORD.findall(fold(service)), key=len, default=""))


def _without_port(word: str) -> str:
    host, _, port = word.rpartition(":")
    return host if host and port.isdigit() else word
