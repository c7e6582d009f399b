"""`agentlab join`: show a workspace's verdicts on an instructor's board."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from agentlab.core import AgentlabError
from agentlab.support.words import printable

if TYPE_CHECKING:
    from agentlab.session.classroom.board_client import BoardClient

USAGE = 'agentlab join ADDRESS CODE --name "Your name"'


def command(
    address: Annotated[str | None, typer.Argument(help="Copy it from the projector.")] = None,
    code: Annotated[str | None, typer.Argument(help="Copy it from the projector.")] = None,
    name: Annotated[
        str | None, typer.Option(help="The name that the instructor sees. Add where you sit.")
    ] = None,
    earlier: Annotated[
        bool, typer.Option(help="Also send the status of the exercises that you tried before.")
    ] = True,
    hand: Annotated[
        bool | None, typer.Option("--raise-hand/--lower-hand", help="Ask for help, or stop asking.")
    ] = None,
    show: Annotated[
        bool, typer.Option("--show", help="Print everything that is sent to the board.")
    ] = False,
    leave: Annotated[bool, typer.Option("--leave", help="Send nothing more.")] = False,
    workspace: Annotated[
        Path, typer.Option(metavar="DIR", help="Your workspace, if you are not in it.")
    ] = Path(),
) -> None:
    """Join an instructor's board, which receives your name and check results, but never your code.

    With no arguments, send any queued results and show the status.
    """
    joining = (address, code, name) != (None, None, None)
    if joining + (hand is not None) + show + leave > 1:
        raise AgentlabError("Do one thing at a time: join, raise or lower a hand, show, or leave.")
    client = _client_in(workspace)
    if joining:
        if address is None or code is None or name is None:
            raise AgentlabError(f"Joining takes an address, a code and a name: {USAGE}")
        _say(client.join(address, code, name, earlier))
        client.sender.wait(10)
        print("\nOpen notebooks will start reporting at their next check.")
        print("  Ask for help:      lab.raise_hand(), or agentlab join --raise-hand")
        print("  See what is sent:  agentlab join --show")
        print("  Stop:              agentlab join --leave")
    elif hand is not None:
        _say(client.set_hand(hand))
    elif leave:
        _say(client.leave())
    elif show:
        _show(client)
    else:
        _say(client.describe())


def _client_in(folder: Path) -> "BoardClient":
    from agentlab.session.classroom.board_client import BoardClient
    from agentlab.session.progress import Progress
    from agentlab.session.workspace import find_workspace

    folder = folder.expanduser().resolve()
    if not folder.is_dir() or not (workspace := find_workspace(folder)):
        raise AgentlabError(
            f"There is no workspace at {folder}. Name yours with --workspace, "
            "or make one with: agentlab start"
        )
    return BoardClient(Progress(workspace))


def _show(client: "BoardClient") -> None:
    from agentlab.session.classroom.board_client import WHAT_IS_SENT

    if not (member := client.outbox.membership()):
        return print(f"You are not on a board, so nothing is sent. If you join: {WHAT_IS_SENT}")
    _say(f"You joined {member.address} as {member.name}. {WHAT_IS_SENT}")
    for event in client.outbox.events():
        print(f"{'sent' if event['id'] <= member.received else 'waiting':8}{json.dumps(event)}")
    return None


def _say(text: str) -> None:
    """A board's own words must not steer the terminal."""
    print(printable(text, keep="\n"))
