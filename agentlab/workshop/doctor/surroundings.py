"""The folder, the port and the settings that the labs will run with. No secret is ever shown."""

import io
import os
import socket
import tempfile
from collections.abc import Iterator
from contextlib import redirect_stderr
from pathlib import Path

from agentlab.workshop.doctor.finding import Finding

STRAY_SETTINGS = ("OPENAI_API_KEY", "OPENAI_BASE_URL", "OPENAI_API_BASE")
PROXY_SETTINGS = ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY")


def workspace(folder: Path) -> Iterator[Finding]:
    from agentlab.session.progress import Progress
    from agentlab.session.workspace import find_workspace

    found = find_workspace(folder)
    if found is None:
        yield Finding("note", f"There is no workspace at {folder}. Make one with: agentlab start")
        return
    try:
        tempfile.TemporaryFile(dir=found).close()
    except OSError as error:
        fix = "Make it writable, or start another with: agentlab start DIR"
        yield Finding("fault", f"Nothing can be saved in {found}: {error.strerror}. {fix}")
        return
    yield Finding("ok", str(found))
    with redirect_stderr(io.StringIO()) as trouble:
        Progress(found).entries()
    for line in trouble.getvalue().splitlines():
        yield Finding("note", line.removeprefix("Note: "))


def port(number: int) -> Iterator[Finding]:
    try:
        socket.create_server(("127.0.0.1", number)).close()
    except OSError:
        fix = "`agentlab start` will use another port, and print its number."
        yield Finding("note", f"Port {number} is in use, or reserved. {fix}")
    else:
        yield Finding("ok", f"Port {number} is free.")


def stray_keys() -> Iterator[Finding]:
    if names := _set_among(STRAY_SETTINGS):
        fix = "For a real model, set AGENTLAB_MODEL and AGENTLAB_API_KEY."
        yield Finding("note", f"These variables are ignored and never sent: {names}. {fix}")
    if not os.getenv("AGENTLAB_MODEL", "").strip() and (
        names := _set_among(("AGENTLAB_API_KEY", "AGENTLAB_BASE_URL"))
    ):
        yield Finding("note", f"Without AGENTLAB_MODEL, these do nothing: {names}. Set it too.")


def dotenv(folder: Path) -> Iterator[Finding]:
    from agentlab.session.workspace import find_workspace

    start = find_workspace(folder) or folder
    for place in dict.fromkeys((folder, start, *start.parents)):
        if (place / ".env").is_file():
            fix = "To use a setting from it, set it in your terminal before `agentlab start`."
            yield Finding("note", f"{place / '.env'} is not loaded. {fix}")


def proxy() -> Iterator[Finding]:
    if names := _set_among(PROXY_SETTINGS):
        fix = (
            "If your browser cannot open JupyterLab, add 127.0.0.1 to the exceptions in its "
            "proxy settings."
        )
        yield Finding("note", f"A proxy is set ({names}). The mock model bypasses it. {fix}")


def _set_among(names: tuple[str, ...]) -> str:
    return ", ".join(
        name for name in sorted(os.environ) if name.upper() in names and os.environ[name]
    )
