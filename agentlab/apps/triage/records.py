"""Cut a file into records, each with its line. A broken one costs only itself."""

import csv
import json
import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

# Numbers stay as they were written: a label is text, and an id may have any number of digits.
DECODER = json.JSONDecoder(parse_int=str, parse_float=str)
BETWEEN = re.compile(r"[\s,\[\]\x1e\ufeff]*")  # so the items of a bare list are records too
# Where to go on after a flaw: at an object in a list, or at a line that starts a record.
NEXT_IN_LINES = re.compile(r"\n(?=\S)|[\n\[,][ \t]*(?=\{)")
NEXT_IN_PRETTY = re.compile(r"""\n(?=[^\s}\]"])|[\n\[,][ \t]*(?=\{)""")
OPENS_PRETTY = re.compile(r'\{(?:[ \t]*"\w+":[ \t]*\[)?[ \t]*\n')
ALERT_LIST = re.compile(r'"alerts"\s*:\s*\[', re.I)
COMMA = re.compile(r"[\s,]*")
HEADER_WITHIN = 20


class RawRecord(NamedTuple):
    line: int
    value: Any
    problem: str = ""
    item_lines: tuple[int, ...] = ()  # where each alert of a payload starts


class _Uncounted(str):
    """A JSON error counts the lines above it, which makes many errors in one file quadratic."""

    def count(self, *args: Any) -> int:
        return 0


def json_records(text: str) -> list[RawRecord]:
    """Read JSON values that follow each other, on one line each or on many."""
    text, records, position = _Uncounted(text), list[RawRecord](), 0
    breaks = [match.start() for match in re.finditer("\n", text)]
    is_salvaging, last_error, last_broken, next_start = False, -1, 0, NEXT_IN_LINES

    def line_at(offset: int) -> int:
        return bisect_left(breaks, offset) + 1

    while (start := _skip(BETWEEN, text, position)) < len(text):
        line = line_at(start)
        is_salvaging = is_salvaging and text[start - 1] != "\n"
        if not is_salvaging:
            next_start = NEXT_IN_PRETTY if OPENS_PRETTY.match(text, start) else NEXT_IN_LINES
        try:
            value, position = DECODER.raw_decode(text, start)
            lines = map(line_at, _items(text, start, position) if line_at(position) > line else ())
            records.append(RawRecord(line, value, "", tuple(lines)))
        except json.JSONDecodeError as error:
            why = re.sub(r"( starting)? at$", "", error.msg)
            broken = RawRecord(line, None, f"It is not valid JSON: {why}.")
            if is_salvaging and error.pos == last_error:  # the same flaw, seen from closer
                records[last_broken] = broken
            else:
                last_broken = len(records)
                records.append(broken)
            is_salvaging, last_error, position = True, error.pos, start
        except RecursionError:
            records.append(RawRecord(line, None, "It is nested too deeply."))
            position = breaks[line - 1] if line <= len(breaks) else len(text)
            is_salvaging = True
        if is_salvaging:  # the sound alerts of a broken payload are still read
            found = next_start.search(text, position)
            position = found.end() if found else len(text)
    return records


def _skip(pattern: re.Pattern[str], text: str, position: int) -> int:
    match = pattern.match(text, position)
    return match.end() if match else position


def _items(text: str, start: int, end: int) -> Iterator[int]:
    if opening := ALERT_LIST.search(text, start, end):
        position = opening.end()
        while text[position := _skip(COMMA, text, position)] != "]":
            yield position
            position = DECODER.raw_decode(text, position)[1]


def csv_records(text: str, is_known: Callable[[str], bool]) -> list[RawRecord] | None:
    """Read rows as dicts. None if no row near the top has a heading that `is_known`."""
    csv.field_size_limit(2**31 - 1)  # by default, a long stack trace would cost its alert
    lines = [f"{line}\n" for line in text.split("\n")]
    candidates = [
        (sum(map(is_known, cells)), len(cells), -number, separator, cells)
        for number, line in enumerate(lines[:HEADER_WITHIN], 1)
        for separator in ",;\t|"
        for cells in [_row([line], separator, strict=False)[0] or []]
    ]
    known, _, above, separator, header = max(candidates)
    if not known:
        return None
    records, index, searched = [], -above, 0
    while index < len(lines):
        # Lines that were searched in vain for a closing quote are not searched again.
        end = index + 1 if index < searched else len(lines)
        cells, used = _row((lines[n] for n in range(index, end)), separator, strict=True)
        searched = max(searched, index + used - 1)
        if cells is None and lines[index].count('"') % 2 == 0:  # a space after a closing quote
            cells, used = _row([lines[index]], separator, strict=False)
        if cells is None or (used > 1 and len(cells) != len(header)):
            records.append(RawRecord(index + 1, None, "A quotation mark is not closed."))
            used = 1
        elif len(cells) == 1 and cells[0] and len(header) > 2:
            records.append(
                RawRecord(index + 1, None, f"It has 1 cell, but the header has {len(header)}.")
            )
        elif any(cells) and cells != header:
            fields = {name: cell for name, cell in zip(header, cells, strict=False) if name}
            if extra := " ".join(cells[len(header) :]).strip():
                fields["annotations.extra"] = extra
            records.append(RawRecord(index + 1, fields))
        index += used
    return records


def _row(lines: Iterable[str], separator: str, strict: bool) -> tuple[list[str] | None, int]:
    """The first row, or None if it is malformed, and how many lines were read."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
    try:
        return [cell.strip() for cell in next(reader)], reader.line_num
    except csv.Error:
        return None, reader.line_num
