"""Read CSV as spreadsheets save it, and write CSV that a spreadsheet will not run."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from agentlab.core import AgentlabError
from agentlab.support.files import read_text

MAX_BYTES = 20_000_000
Table = list[list[str]]


def read_table(path: Path, from_header: Callable[[Table], Table], needs: str) -> Table:
    """Return the header and the rows below it, all of one width.

    `from_header` drops whatever is above the header, and returns nothing if there is no header.
    The separator is the one that gives the widest header.
    """
    text = read_text(path, MAX_BYTES)
    csv.field_size_limit(MAX_BYTES)  # a worksheet carries learners' online text
    tables = {}
    for separator in ",;\t|":
        reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
        rows = [[cell.strip() for cell in row] for row in reader]
        tables[separator] = from_header([row for row in rows if any(row)])
    separator, table = max(tables.items(), key=lambda one: len(one[1][0]) if one[1] else 0)
    if table and (line := _open_quote(text, separator)):
        raise AgentlabError(f"{path}, line {line}: a quotation mark is not closed. Close it.")
    if len(table) < 2:
        cause = "It has no rows under its header. " if table else ""
        raise AgentlabError(f"Cannot use {path}. {cause}It needs {needs}")
    width = len(table[0])
    if width == 1:  # a bare list, where "Lovelace, Ada" may have no quotes
        return [[", ".join(filter(None, row))] for row in table]
    return [table[0], *((row + [""] * width)[:width] for row in table[1:] if row != table[0])]


def _open_quote(text: str, separator: str) -> int | None:
    """The line of a row whose open quote would swallow the rows below it."""
    reader = csv.reader(
        io.StringIO(f"{text}\n\n"), delimiter=separator, skipinitialspace=True, strict=True
    )
    while True:
        line = reader.line_num + 1
        try:
            next(reader)
        except StopIteration:
            return None
        except csv.Error:
            if reader.line_num > line:  # within one line, it is only text after a closing quote
                return line


def number(cell: str) -> float | None:
    """A cell's value, with a decimal point or comma, or None if it is not a number."""
    return float(cell.replace(",", ".")) if re.fullmatch(r"-?\d+([.,]\d+)?", cell) else None


def whole(cell: str) -> str:
    """An id as it was before a spreadsheet took it for a decimal number."""
    return re.sub(r"^(\d+)[.,]0+$", r"\1", cell)


def scaled(score: int, max_score: int, out_of: float) -> str:
    return f"{score / max_score * out_of:.2f}".rstrip("0").rstrip(".")


def csv_lines(rows: Iterable[Sequence[object]]) -> Iterator[str]:
    for row in rows:
        line = io.StringIO()
        csv.writer(line).writerow(_inert("" if cell is None else str(cell)) for cell in row)
        yield line.getvalue()


def _inert(cell: str) -> str:
    """An apostrophe in front makes a spreadsheet show what it would otherwise work out."""
    # Where the list separator is a semicolon, a spreadsheet starts a new cell after each one.
    cell = re.sub(r"""([;\t][ "]*)(?=[=+@-])""", r"\1'", cell)
    is_formula = cell.lstrip().startswith(("=", "+", "-", "@")) or cell.startswith(("\t", "\r"))
    return f"'{cell}" if is_formula and cell != "-" and number(cell) is None else cell
