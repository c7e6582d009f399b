"""What every command shares: its help, its marks, and its message when the disk is full."""

import errno
import io
import sqlite3
import sys

import pytest
import typer
from typer.testing import CliRunner

from agentlab import cli

APP = cli.build_app()
COMMANDS = typer.main.get_command(APP).commands


@pytest.mark.parametrize("name", COMMANDS)
def test_help_shows_every_option_as_it_was_written(name):
    result = CliRunner().invoke(APP, [name, "--help"])
    assert result.exit_code == 0, result.exception
    shown = "".join(result.output.split())
    for parameter in COMMANDS[name].params:
        if not parameter.hidden:
            assert "".join((parameter.help or "").split()) in shown


@pytest.fixture
def run_in_a_pipe(monkeypatch):
    """Run `main` with `command` as the whole app. Returns the exit status and what it printed."""

    def run(command):
        pipe = io.TextIOWrapper(io.BytesIO(), "cp1252", write_through=True)
        with monkeypatch.context() as patch, pytest.raises(SystemExit) as exit_:
            app = typer.Typer()
            app.command()(command)
            patch.setattr(cli, "build_app", lambda: app)
            for name, value in {"stdout": pipe, "stderr": pipe, "argv": ["agentlab"]}.items():
                patch.setattr(sys, name, value)
            cli.main()
        return exit_.value.code, pipe.buffer.getvalue().decode("cp1252").strip()

    return run


@pytest.mark.parametrize("show", [print, typer.echo])
def test_marks_can_be_told_apart_in_a_windows_pipe(run_in_a_pipe, show):
    assert run_in_a_pipe(lambda: show("✓✗○ é 王")) == (0, "+xo é ?")


@pytest.mark.parametrize(
    "error",
    [
        OSError(errno.ENOSPC, "No space left on device", "marks.csv"),
        sqlite3.OperationalError("database or disk is full"),
    ],
)
def test_a_full_disk_is_a_message(run_in_a_pipe, error):
    def command():
        raise error

    status, printed = run_in_a_pipe(command)
    assert status == 2
    assert str(error) in printed and "disk has space" in printed
