"""Make an Alert of a record, whatever its sender calls the fields."""

import json
import re
from typing import Any

from agentlab.apps.triage.times import read_time
from agentlab.apps.triage.types import SEVERITY_LABELS, SUMMARY_FIELDS, Alert, means_critical

NAMES = ("alertname", "rulename", "alert", "name", "rule", "check", "event")
IDS = ("id", "alertid", "fingerprint")
STATUSES = ("status", "state")
STARTS = (
    *("startsat", "activeat", "starttime", "startedat", "start"),
    *("timestamp", "datetime", "time", "ts", "date"),
)
MAPS = ("labels", "tags", "annotations")
# These change while an alert fires, so they must not become part of its identity.
DESCRIPTIVE = (
    *SUMMARY_FIELDS,
    "value",
    "valuestring",
    "duration",
    "count",
    "details",
    "runbookurl",
)
IGNORED = ("endsat", "endtime", "end", "updatedat", "generatorurl", "ruleurl", "imageurl")
OVER = ("resolved", "ok", "normal", "inactive", "closed", "recovered", "cleared")
PREFIX = re.compile(r"(?i)(label|annotation)s?[._:/](?=.)")
PAIR = re.compile(r"""(?<![\w.-])([\w.-]+)\s*=\s*(?:"([^"]*)"|([^,;\s}]*))""")


def plain(name: str) -> str:
    """`startsAt`, `starts_at` and `Starts At` are one name."""
    return re.sub(r"[\W_]", "", name).lower()


def is_heading(name: str) -> bool:
    return plain(PREFIX.sub("", name)) in (*NAMES, *SUMMARY_FIELDS, *SEVERITY_LABELS, "labels")


def to_alert(record: object, payload_status: object = None) -> tuple[Alert, str]:
    """Return the alert, and its time if that was not understood. Raises ValueError."""
    if not isinstance(record, dict):
        raise ValueError("It is not an object with labels.")
    fields = {plain(name): value for name, value in record.items()}
    labels, annotations = _mapping(fields.get("labels")), _mapping(fields.get("annotations"))
    is_flat = not labels
    if is_flat:
        labels = _mapping(fields.get("tags"))
    name_field = next((name for name in NAMES if _scalar(fields.get(name))), None)
    for heading, value in record.items():
        prefix, name, text = PREFIX.match(heading), plain(heading), _scalar(value)
        if not text or name in (*IDS, *STATUSES, *STARTS, *MAPS, *IGNORED):
            continue
        if prefix:
            target = labels if prefix[1].lower() == "label" else annotations
            target.setdefault(_label_name(heading[prefix.end() :]), text)
        elif name == name_field:
            labels.setdefault("alertname", text)
        elif name in DESCRIPTIVE:
            annotations.setdefault(name, text)
        elif name in SEVERITY_LABELS and means_critical(text):
            labels[name] = text  # even if the labels give a milder one
        elif is_flat or name in SEVERITY_LABELS:
            labels.setdefault(_label_name(heading), text)
    if (date := _scalar(fields.get("date"))) and (time := _scalar(fields.get("time"))):
        fields.setdefault("datetime", f"{date} {time}")
    when = _first(fields, STARTS)
    status = _first(fields, STATUSES) or _scalar(payload_status)
    alert = Alert(labels, annotations, read_time(when), status.lower() in OVER, _first(fields, IDS))
    if is_flat and not ("alertname" in labels or alert.summary or alert.severity):
        raise ValueError("It has no labels, and no name, severity or message.")
    return alert, when if alert.starts is None and not when.startswith("0001") else ""


def _first(fields: dict[str, Any], names: tuple[str, ...]) -> str:
    return next(filter(None, (_scalar(fields.get(name)) for name in names)), "")


def _scalar(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if value is None or isinstance(value, dict | list):
        return ""
    return str(value).encode(errors="replace").decode().strip()


def _label_name(name: object) -> str:
    text = re.sub(r"\s+", "_", _scalar(name).lower())
    return "alertname" if plain(text) == "alertname" else text


def _mapping(value: Any) -> dict[str, str]:
    """Labels from an object, a list of pairs or text. As in Prometheus, empty means absent."""
    if isinstance(value, str):
        try:
            value = json.loads(value)
        except (ValueError, RecursionError):
            value = {name: quoted or bare for name, quoted, bare in PAIR.findall(value)}
    if isinstance(value, list):
        value = dict(filter(None, map(_pair, value)))
    if not isinstance(value, dict):
        return {}
    texts = {_label_name(name): _text(item) for name, item in value.items()}
    return {name: text for name, text in texts.items() if text}


def _text(value: object) -> str:
    if isinstance(value, list) and len(value) == 1:
        value = value[0]
    is_nested = isinstance(value, dict | list) and bool(value)
    return json.dumps(value, sort_keys=True) if is_nested else _scalar(value)


def _pair(item: object) -> tuple[str, object] | None:
    match item:
        case {"name": name, "value": value} | {"key": name, "value": value} | [name, value]:
            return str(name), value
        case str() if found := re.fullmatch(r"([^=:]+)[=:](.*)", item):
            return found[1], found[2]
    return None
