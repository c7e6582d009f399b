"""Read files of alerts: webhook payloads, JSON Lines or CSV, told apart by their content."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from agentlab.apps.triage.fields import is_heading, plain, to_alert
from agentlab.apps.triage.records import RawRecord, csv_records, json_records
from agentlab.apps.triage.types import Alert, Unreadable
from agentlab.core import AgentlabError
from agentlab.support.files import read_text

MAX_BYTES = 100_000_000
LOOKS_LIKE_JSON = re.compile(r"\s*(?:\[\s*)?[{\]]")
ZEROS_IN_A_LINE = re.compile(r"(?<=[^\n\0])\0{2,}(?=[^\n\0])")  # they end a record that was cut


@dataclass
class Intake:
    alerts: list[Alert] = field(default_factory=list)
    rejected: list[Unreadable] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def add(self, text: str, file: str) -> None:
        if "\0" in text:
            self.notes.append(
                f"{file} contains null bytes, which a crash can leave. Alerts may be missing."
            )
            text = ZEROS_IN_A_LINE.sub("\n", text).replace("\0", "")
        copies: Counter[str] = Counter()
        rejected, odd_times = list[Unreadable](), []
        for record in _records(text):
            is_scrap = not isinstance(record.value, dict)
            if is_scrap and rejected and rejected[-1].line == record.line:
                continue  # the rest of a line that is already reported
            if record.problem:
                rejected.append(Unreadable(file, record.line, record.problem))
                continue
            for line, item, status in _unwrap(record):
                try:
                    alert, odd_time = to_alert(item, status)
                except (ValueError, RecursionError) as error:
                    rejected.append(Unreadable(file, line, str(error)))
                    continue
                if alert.starts is None:
                    copies[key := alert.key] += 1
                    alert = replace(alert, copy=copies[key])
                self.alerts.append(alert)
                odd_times += [f"line {line}: {odd_time[:40]!r}"] if odd_time else []
        self.rejected += rejected
        if odd_times:
            self.notes.append(
                f"{file}: times not understood: {len(odd_times)} (first on {odd_times[0]}). Those "
                "alerts are triaged but not grouped. Write times like 2026-03-09T14:30:00Z."
            )


def read_alerts(paths: Sequence[Path]) -> Intake:
    """A wrong path stops the run before it starts. A bad file or record does not."""
    for path in paths:
        if not path.exists() or path.is_dir():
            raise AgentlabError(f"{path} is not a file. Check the path.")
    intake = Intake()
    for path in paths:
        try:
            intake.add(read_text(path, MAX_BYTES, allow_zeros=True), str(path))
        except AgentlabError as error:
            intake.rejected.append(Unreadable(str(path), 1, str(error)))
    if intake.rejected and not intake.alerts:
        file, line, reason = intake.rejected[0]
        raise AgentlabError(f"No alert could be read. {file}, line {line}: {reason}")
    return intake


def _records(text: str) -> list[RawRecord]:
    # The first line may be the broken one, and the words of a JSON line can pass for headings.
    is_json = LOOKS_LIKE_JSON.match(text) or re.search(r'(?m)^\{"\w', text[:100_000])
    if not is_json and (rows := csv_records(text, is_heading)) is not None:
        return rows
    if not is_json and "{" not in text:
        raise AgentlabError(
            "It is neither JSON nor CSV with a header. Name a column alertname or message."
        )
    return json_records(text)


def _unwrap(record: RawRecord) -> Iterator[tuple[int, Any, Any]]:
    """Each alert of a record, with its line and the status of the payload around it."""
    value, status = record.value, None
    while isinstance(value, dict):
        fields = {plain(name): item for name, item in value.items()}
        inner = (fields.get(name) for name in ("alerts", "data", "body"))
        wrapped = next((item for item in inner if isinstance(item, dict | list)), None)
        if wrapped is None or fields.get("labels") or fields.get("alertname"):
            break
        if "alerts" not in fields and any(map(is_heading, value)):
            break  # a flat alert that carries data of its own
        value, status = wrapped, fields.get("status")
    items = value if isinstance(value, list) else [value]
    lines = record.item_lines if len(record.item_lines) == len(items) else ()
    for number, item in enumerate(items):
        yield lines[number] if lines else record.line, item, status
