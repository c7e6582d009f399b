"""HTML pieces. Each escapes the text it is given, and takes its colours from the theme."""

import re
from collections.abc import Iterable
from html import escape

GOOD, BAD, WARNING, QUIET, INFO = "#2e9e5b", "#e5534b", "#d98a00", "#8a8a8a", "#3b8eea"
TINT = "rgba(128,128,128,.12)"  # a grey that suits a light page and a dark one
SAVED_COPY = "This is a saved copy. To make it interactive, run all cells up to here in JupyterLab."

# Stopping the event keeps JupyterLab from moving to another cell.
_ON_ARROW_KEY = """
const fold = event.target.closest('summary')?.parentElement;
if (!fold || !event.key.startsWith('Arrow')) return;
event.preventDefault();
event.stopPropagation();
const isForward = ['ArrowDown', 'ArrowRight'].includes(event.key);
const next = (isForward ? fold.nextElementSibling : fold.previousElementSibling) ?? fold;
fold.open = false;
next.open = true;
next.firstElementChild.focus();
next.scrollIntoView({block: 'nearest'});
"""


def prose(text: str) -> str:
    """Text in which `backticks` mark code."""
    return re.sub(r"`([^`\n]+)`", r"<code>\1</code>", escape(text))


def verbatim(text: str) -> str:
    return (
        f'<pre style="margin:0;padding:3px 8px;background:{TINT};color:inherit;line-height:1.4;'
        "font-family:var(--jp-code-font-family,monospace);font-size:.92em;text-align:left;"
        'white-space:pre-wrap;overflow-wrap:anywhere;word-break:normal;max-height:24em;overflow:auto">'
        f"{escape(text)}</pre>"
    )


def paragraphs(text: str) -> str:
    """Prose, in which an indented block is code."""
    return "".join(
        verbatim(block) if block.startswith("    ") else line(prose(block))
        for block in text.split("\n\n")
    )


def line(html: str, style: str = "") -> str:
    return f'<div style="margin:3px 0;{style}">{html}</div>'


def small(text: str) -> str:
    return line(f"<small>{escape(text)}</small>", "opacity:.8")


def labelled(rows: Iterable[tuple[str, str]]) -> str:
    """Verbatim values beside their labels."""
    cells = "".join(f'<span style="opacity:.8">{escape(k)}</span>{verbatim(v)}' for k, v in rows)
    style = "display:grid;grid-template-columns:max-content minmax(0,1fr);gap:3px 10px"
    return line(cells, f"{style};align-items:baseline")


def folded(summary: str, html: str) -> str:
    return (
        '<details style="margin:3px 0">'
        '<summary style="cursor:pointer;padding-left:1.1em;text-indent:-1.1em">'
        f"{escape(summary)}</summary>"
        f'<div style="margin-left:1.1em">{html}</div></details>'
    )


def with_arrow_keys(folds: str) -> str:
    """Several `folded` blocks. An arrow key closes the current one and opens its neighbour."""
    return f'<div onkeydown="{_ON_ARROW_KEY}">{folds}</div>'


def mark(symbol: str, colour: str) -> str:
    # The space separates it from the next word where styles are removed, as on GitHub.
    return f'<b style="color:{colour};display:inline-block;width:1.3em">{symbol} </b>'


def plain(html: str, style: str = "") -> str:
    # The class keeps MathJax from reading two dollar amounts as a formula.
    return (
        '<div class="agentlab mathjax_ignore tex2jax_ignore" style="line-height:1.5;max-width:60em;'
        f'color:var(--jp-content-font-color1,inherit);{style}">{html}</div>'
    )


def card(colour: str, html: str) -> str:
    return plain(html, f"border-left:4px solid {colour};padding:4px 12px;margin:4px 0")


def saved_copy(html: str) -> str:
    """What is shown in place of a widget when there is no kernel."""
    return plain(line(f"<i>{SAVED_COPY}</i>", f"padding:2px 8px;background:{TINT}")) + html
