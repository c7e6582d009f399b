"""A small table, for results that are hard to read as a list."""

from collections.abc import Iterable, Mapping
from html import escape

from agentlab.display import markup
from agentlab.display.view import View

WIDEST_TEXT_COLUMN = 60


def table(rows: Iterable[Mapping[str, object]], caption: str = "") -> View:
    """Show dicts as rows. Their keys are the headings."""
    records = list(rows)
    headings = list(dict.fromkeys(key for record in records for key in record))
    grid = [headings, *([_cell(record.get(key)) for key in headings] for record in records)]
    short = [[_short(cell) for cell in row] for row in grid]
    widths = [max(map(len, column)) for column in zip(*short, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in short]
    body = "".join(_row("td", row) for row in grid[1:])
    html = f'<table style="margin-left:0;table-layout:auto">{_row("th", headings)}{body}</table>'
    return View(
        "\n".join(filter(None, [*lines, caption])),
        markup.plain(html + markup.line(escape(caption), "opacity:.8")),
    )


def _row(tag: str, cells: list[str]) -> str:
    opening = f'<{tag} style="text-align:left;vertical-align:top">'
    return f"<tr>{''.join(f'{opening}{escape(cell)}</{tag}>' for cell in cells)}</tr>"


def _short(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= WIDEST_TEXT_COLUMN else f"{text[: WIDEST_TEXT_COLUMN - 1]}…"


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 99.95 else f"{value:.3g}"
    return "" if value is None else str(value)
