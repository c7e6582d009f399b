"""The `agentlab` command. Each public module here is one subcommand: its `command` function.

They import what they need inside that function, so that every command starts quickly.
"""

import codecs
import errno
import importlib
import pkgutil
import sqlite3
import sys
from typing import Any

import typer

from agentlab.core import AgentlabError

EXIT_COULD_NOT_RUN = 2
DISK_ERRORS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS, errno.EACCES)
# What is printed in place of a mark that the output's encoding lacks, as in a pipe on Windows.
PLAIN_MARKS = {"✓": "+", "✗": "x", "○": "o", "▸": ">", "→": "->", "←": "<-", "…": "..."}


def build_app() -> typer.Typer:
    app = typer.Typer(
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,  # or square brackets in help text are read as styles
    )
    app.callback(help="A hands-on course on building AI agent systems.")(lambda: None)
    for module in pkgutil.iter_modules(__path__):
        if not module.name.startswith("_"):
            command = importlib.import_module(f"{__name__}.{module.name}").command
            summary = (command.__doc__ or "").partition("\n\n")[0]  # or the list cuts it short
            app.command(module.name.replace("_", "-"), short_help=summary)(command)
    return app


def main() -> None:
    codecs.register_error("plain_marks", _plain_mark)
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="plain_marks")
    try:
        build_app()(prog_name="agentlab")
    except (AgentlabError, OSError, sqlite3.OperationalError) as error:
        print(f"agentlab: {_explain(error)}", file=sys.stderr)
        sys.exit(EXIT_COULD_NOT_RUN)


def _explain(error: Exception) -> str:
    advice = "Check that the disk has space and that you may write there, then run it again."
    if isinstance(error, sqlite3.Error):
        return f"The command stopped because it cannot save its state: {error}. {advice}"
    if isinstance(error, OSError):
        return f"The command stopped: {error}. {advice if error.errno in DISK_ERRORS else ''}"
    return str(error)


def _plain_mark(error: Any) -> tuple[str, int]:
    return PLAIN_MARKS.get(error.object[error.start], "?"), error.start + 1
