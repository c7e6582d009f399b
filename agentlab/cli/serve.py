"""`agentlab serve`: the mock models, or a tape, behind OpenAI's and Anthropic's APIs."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from agentlab.cli._options import OwnLabs
from agentlab.core import AgentlabError

if TYPE_CHECKING:
    from agentlab.mock.http.server import Server


def command(
    port: Annotated[int, typer.Option(min=0, max=65535, help="Use 0 for any free port.")] = 8000,
    latency: Annotated[
        bool, typer.Option(help="Wait in real time for each reply's simulated latency.")
    ] = False,
    own_labs: OwnLabs = None,
    alias: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=MODEL", help="Let clients call a model by NAME too. Repeatable."
        ),
    ] = None,
    fault: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME:OPTION=VALUE,...",
            help="Add a fault, such as rate_limited:first=2. Repeatable.",
        ),
    ] = None,
    record: Annotated[
        Path | None,
        typer.Option(
            metavar="TAPE",
            help="Forward requests to AGENTLAB_MODEL, and save each exchange on this tape.",
        ),
    ] = None,
    replay: Annotated[
        Path | None, typer.Option(metavar="TAPE", help="Answer only from this tape (a recording).")
    ] = None,
) -> None:
    """Serve the mock models on this machine, for any OpenAI or Anthropic client, with no key."""
    import contextlib

    if record and replay:
        raise AgentlabError("Give either --record or --replay, not both.")
    if (record or replay) and (fault or latency):
        raise AgentlabError("--fault and --latency are for the mock. Leave them out with a tape.")
    try:
        if tape := record or replay:
            server, what, details = _open_tape(tape, port, is_recording=bool(record))
        else:
            server, what, details = _open_mock(port, latency, alias or [], fault or [])
    except OSError as error:
        raise AgentlabError(
            f"Cannot use port {port}: {error.strerror}. "
            "Choose another with --port, or any free one with --port 0."
        ) from None
    with server, contextlib.suppress(KeyboardInterrupt):
        print(f"Serving {what} at {server.url}/v1 (any API key works). Ctrl+C stops it.")
        print(details, flush=True)
        server.serve_forever()


def _open_mock(
    port: int, latency: bool, aliases: list[str], faults: list[str]
) -> tuple["Server", str, str]:
    from agentlab.course.catalog import all_roles
    from agentlab.mock.assistant import assistant
    from agentlab.mock.standalone import open_server, read_alias, read_fault

    troubles = [read_fault(text) for text in faults]
    roles = {"mock-assistant": assistant} | all_roles()
    names = dict(read_alias(text, list(roles)) for text in aliases)
    server = open_server(roles, port, latency, names, troubles)
    return server, "the mock", f"Models: {', '.join(sorted({*roles, *names}))}"


def _open_tape(path: Path, port: int, is_recording: bool) -> tuple["Server", str, str]:
    from agentlab.mock.standalone import open_relay
    from agentlab.providers import real_model
    from agentlab.testing.tapes import Recorder, Replay, no_model_to_record

    if not is_recording:
        replay = Replay(path)
        return open_relay(replay, port), "the tape", f"Exchanges on {path}: {replay.count:,}"
    recorder = Recorder(real_model() or no_model_to_record(), path)
    details = f"Each exchange is added to {path}, which holds {recorder.count:,} so far."
    return open_relay(recorder, port), recorder.name, details
