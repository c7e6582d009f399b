"""A tape on disk: indented JSON objects, one after another. The first gives the version.

Each exchange is appended as soon as it ends, so a recording that is killed keeps what it had.
"""

import json
import logging
import os
from dataclasses import astuple
from pathlib import Path
from typing import Any

from agentlab.core import AgentlabError
from agentlab.core.wire import Json, load_message, load_request
from agentlab.support.files import read_text

FORMAT = 1
HEADER = {"agentlab": "tape", "format": FORMAT}
MAX_BYTES = 500_000_000
AGAIN = "Restore it from version control, or delete it and record it again."


def text_of(entry: Json) -> str:
    text = json.dumps(entry, indent=1, ensure_ascii=False) + "\n"
    return text.encode(errors="backslashreplace").decode()  # half a surrogate pair, as JSON has it


def read(path: Path) -> tuple[list[Json], bool]:
    """The exchanges, and whether the file ends inside one, which is then left out."""
    text, decoder = read_text(path, MAX_BYTES), json.JSONDecoder()
    if not text.lstrip().startswith("{"):
        raise _not_a_tape(path)
    entries: list[Json] = []
    position, end = 0, len(text.rstrip())
    while position < end:
        while text[position].isspace():
            position += 1
        try:
            entry, after = decoder.raw_decode(text, position)
            if entries:
                _check(entry)
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
            is_json = not isinstance(error, json.JSONDecodeError)
            # As recorded, an exchange's own two braces each have a line to themselves.
            is_cut = text[position : position + 2].strip() == "{" and "\n}" not in text[position:]
            if entries and not is_json and is_cut:
                logging.getLogger("agentlab").warning(
                    "%s ends in the middle of an exchange, which is left out.", path
                )
                return entries[1:], True
            line = getattr(error, "lineno", text.count("\n", 0, position) + 1)
            why = "this exchange has a missing or invalid field" if is_json else "it is not JSON"
            raise AgentlabError(
                f"The tape {path} is damaged at line {line}: {why}. {AGAIN}"
            ) from None
        if not entries:
            _check_header(entry, path)
        entries.append(entry)
        position = after
    return entries[1:], False


def append(path: Path, entry: Json) -> None:
    data = text_of(entry).encode()
    try:
        with path.open("ab", buffering=0) as file:
            size = file.tell()
            if file.write(data) != len(data):
                file.truncate(size)
                raise OSError(0, "the disk is full")
            os.fsync(file.fileno())
    except OSError as error:
        raise AgentlabError(
            f"Cannot add to the tape {path}: {error.strerror}. Its earlier exchanges are kept."
        ) from None


def _check_header(header: Json, path: Path) -> None:
    if header.get("agentlab") != "tape" or not isinstance(header.get("format"), int):
        raise _not_a_tape(path)
    if header["format"] > FORMAT:
        raise AgentlabError(
            f"The tape {path} has format {header['format']}, from a newer agentlab. "
            f"This one reads format {FORMAT}. Update agentlab."
        )


def _check(entry: Any) -> None:
    """Raise if replaying this exchange would fail."""
    request, response = entry["request"], entry["response"]
    load_request(request)
    said = [load_message(choice["message"]) for choice in response["choices"]]
    texts = [request["model"], said[0].role, *(c["finish_reason"] for c in response["choices"])]
    texts += [text for message in said for call in message.tool_calls for text in astuple(call)]
    counts = [response["usage"][f"{kind}_tokens"] for kind in ("prompt", "completion", "total")]
    if {*map(type, texts)} != {str} or {*map(type, counts)} != {int}:
        raise TypeError


def _not_a_tape(path: Path) -> AgentlabError:
    return AgentlabError(
        f"{path} is not a tape: it does not start with {json.dumps(HEADER)}. Name another file."
    )
