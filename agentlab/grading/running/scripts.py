"""Turn a lab that was saved as a .py file back into cells."""

import re
from collections.abc import Iterator

from agentlab.core import AgentlabError

MAX_LINES = 20_000
JUPYTEXT = re.compile(r"^# ?(?:%%(?:\s|$)|\+$|jupyter:$)", re.MULTILINE)
EXPORTED_CELL = re.compile(r"^(?=# In\[[\d *]*\]:$)", re.MULTILINE)
# Colab turns the whole of a cell that starts with %% into a comment.
COLAB_CELL = re.compile(r"^# Commented out IPython magic.*\n(# %%.*\n(?:#.*\n)*)", re.MULTILINE)
# Every string may be unclosed, so that no part of the text is scanned twice.
TOKEN = re.compile(
    r"""
      (?P<start>^(?=[^\s\#)\]}]))
    | \#.* | \\\n
    | (?P<quotes>\"{3}|'{3}) (?:\\.|(?!(?P=quotes))[\s\S])*+ (?P=quotes)?
    | (?P<quote>["']) (?:\\[\s\S]|(?!(?P=quote)).)*+ (?P=quote)?
    | (?P<opens>[(\[{]) | (?P<closes>[)\]}])
    """,
    re.MULTILINE | re.VERBOSE,
)
CONTINUES = re.compile(r"(?:else|elif|except|finally)\b")
SURELY_STARTS = re.compile(r"(?:async def|def|class|import) |lab\.check\(|@\w")


def cells_of_script(text: str, name: str) -> list[tuple[int, str]]:
    """Each code cell, after the line at which it starts, or 0 if the file marks its own cells."""
    if text.count("\n") > MAX_LINES:
        raise AgentlabError(
            f"{name} is over the limit of {MAX_LINES:,} lines. Remove what the lab does not need."
        )
    if JUPYTEXT.search(text) and (cells := _jupytext_cells(text)):
        return [(0, cell) for cell in cells]
    found, line = [], 1
    for part in EXPORTED_CELL.split(f"{text}\n"):
        for index, piece in enumerate(COLAB_CELL.split(part)):
            if index % 2:
                found.append((line + 1, re.sub(r"(?m)^# ?", "", piece)))
                line += 1 + piece.count("\n")
                continue
            for statement in _statements(piece):
                if not statement.startswith(("#", '"""', "\n")):  # Colab's text cells are strings
                    found.append((line, statement.rstrip()))
                line += statement.count("\n")
    return found


def _jupytext_cells(text: str) -> list[str]:
    import jupytext

    try:
        cells = jupytext.reads(text, fmt="py").cells
    except Exception:  # such as a damaged header, which has no bearing on the code
        return []
    return [cell.source for cell in cells if cell.cell_type == "code"]


def _statements(text: str) -> Iterator[str]:
    """Split at top-level statements without parsing, so a syntax error spoils only its own."""
    begun = depth = 0
    is_decorated = False
    for token in TOKEN.finditer(text):
        at = token.start()
        if token.lastgroup == "opens":
            depth += 1
        elif token.lastgroup == "closes":
            depth = max(0, depth - 1)
        elif token.lastgroup == "start" and (not depth or SURELY_STARTS.match(text, at)):
            if at > begun and not is_decorated and not CONTINUES.match(text, at):
                yield text[begun:at]
                begun = at
            depth, is_decorated = 0, text[at] == "@"
    if text[begun:]:
        yield text[begun:]
