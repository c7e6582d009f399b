"""The program that each service runs. `ServiceProcess` starts it and sends it its orders."""

import logging
import os
import pickle
import pkgutil
import signal
import threading
from typing import Any


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the coordinator to act on
    lifeline, announcements = _take_pipes()
    with os.fdopen(lifeline, "rb", closefd=False) as pipe:
        order = pickle.load(pipe)  # still packed, since unpacking it may import for seconds
    threading.Thread(target=_die_with_coordinator, args=(lifeline,), daemon=True).start()
    logging.disable(logging.INFO)
    _serve(announcements, *pickle.loads(order))


def _take_pipes() -> tuple[int, int]:
    """Move both pipes out of the libraries' way: they may print, or wait for typing."""
    pipes = os.dup(0), os.dup(1)
    nowhere = os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 0)
    os.dup2(nowhere, 1)
    return pipes


def _die_with_coordinator(lifeline: int) -> None:
    """However the coordinator ends, every operating system then closes its end of the pipe."""
    try:
        os.read(lifeline, 1)
    finally:
        os._exit(0)


def _serve(
    announcements: int, name: str, factory: str, receiver_url: str, settings: dict[str, Any]
) -> None:
    from agentlab.apps.observing import tracing
    from agentlab.apps.reference.linking import linked_span
    from agentlab.apps.reference.private_hosting import hosted_privately, traced_app
    from agentlab.support.quiet import quiet_frameworks
    from agentlab.support.schemas import load_jsonschema

    quiet_frameworks()
    load_jsonschema()  # before MCP or CrewAI does
    make_app, link = pkgutil.resolve_name(factory), settings.pop("linked_span", linked_span)
    with (
        tracing(name, receiver_url) as traced,
        hosted_privately(
            lambda url: traced_app(make_app(url, traced, **settings), traced, link)
        ) as url,
    ):
        os.write(announcements, f"{url}\n".encode())
        threading.Event().wait()


if __name__ == "__main__":
    main()
