"""`agentlab board`: the instructor's live page."""

from pathlib import Path
from typing import Annotated

import typer

from agentlab.cli._options import OwnLabs
from agentlab.core import AgentlabError
from agentlab.support.writing import write_whole


def command(
    folder: Annotated[
        Path,
        typer.Argument(metavar="[DIR]", help="The folder for the board's data. Use one per class."),
    ] = Path("agentlab-board"),
    host: Annotated[
        str, typer.Option(help="The address to listen on. 0.0.0.0 lets other machines join.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="Use 0 for any free port.")] = 8765,
    address: Annotated[
        str | None, typer.Option(help="The address to show learners, if not this machine's.")
    ] = None,
    export: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the results as CSV, and exit.")
    ] = None,
    own_labs: OwnLabs = None,
) -> None:
    """Run a live web page that shows which learners are stuck, raised hands and quiz polls."""
    if export:
        _export(folder.expanduser(), export.expanduser())
    else:
        _serve(folder.expanduser(), host, port, address)


def _serve(folder: Path, host: str, port: int, address: str | None) -> None:
    import ipaddress
    from contextlib import closing, suppress

    import uvicorn

    from agentlab.course import catalog
    from agentlab.session.classroom.protocol import clean_address
    from agentlab.workshop.board import network
    from agentlab.workshop.board.app import board_app
    from agentlab.workshop.board.store import BoardStore

    address = address and clean_address(address)
    with network.listen(host, port) as listener, closing(BoardStore(folder)) as store:
        host, port = listener.getsockname()[:2]
        shown, *others = [address] if address else network.addresses(host, port)
        (own,) = network.addresses(network.own_host(host), port)
        config = uvicorn.Config(
            board_app(store, catalog.all_labs(), shown),
            loop="asyncio",
            ws="none",
            lifespan="off",
            log_level="error",
            proxy_headers=False,  # or a guesser could claim a new address for each guess
            timeout_graceful_shutdown=1,
        )
        print(f"Your page (keep it private):  http://{own}/instructor#{store.instructor_token}")
        print(f"Projector (no names):         http://{own}/projector#{store.projector_token}")
        print(f'Learners run:  agentlab join {shown} {store.spaced_code} --name "Your name"\n')
        if others:
            print(
                f"If they cannot reach it, restart with --address and one of: {', '.join(others)}"
            )
        if ipaddress.ip_address(host).is_loopback and not address:
            print("Only this machine can join. To let other machines join, add: --host 0.0.0.0")
        print(f"The data is in {folder.resolve()}. Ctrl+C stops the board.", flush=True)
        with suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([listener])


def _export(folder: Path, path: Path) -> None:
    from contextlib import closing

    from agentlab.course import catalog
    from agentlab.workshop.board.app import csv_bytes
    from agentlab.workshop.board.store import FILE, BoardStore
    from agentlab.workshop.board.views import BoardViews

    if not (folder / FILE).is_file():
        raise AgentlabError(f"There is no board in {folder.resolve()}. Name the board's folder.")
    if path.exists():
        raise AgentlabError(f"Cannot write {path}: it already exists. Name a new file.")
    with closing(BoardStore(folder)) as store:
        table = csv_bytes(BoardViews(store, catalog.all_labs(), address=""))
    write_whole(path, table)
    print(f"Wrote {path}")
