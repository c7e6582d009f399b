"""Store data in every format, and pack it for test_stored_data.py.

Run it with the Python of the release that is to be recorded, and never change an older archive:

    RELEASE/.venv/bin/python tests/released/record.py tests/released/COMMIT.zip
"""

import contextlib
import json
import operator
import shutil
import sys
import tempfile
import zipfile
from pathlib import Path
from typing import Annotated, TypedDict
from unittest.mock import patch

from agentlab.cli import build_app
from agentlab.core import Message, ToolCall
from agentlab.graph import END, START, Checkpoints, Graph, Pause
from agentlab.mock import MockModel

POLICY = """format = 1

[areas]
"Governing Law" = "The law of Delaware or New York must govern."
"Insurance" = "Cover must be at least $1,000,000."
"""
CONTRACT = """1. Insurance
The Supplier shall maintain insurance of at least $500,000.

2. Governing Law
This Agreement is governed by the laws of the State of Delaware.
"""
ALERTS = """id,alertname,service,severity,env,startsAt,summary
a1,DiskFull,billing,critical,prod,2026-03-02T09:00:00Z,Disk is full
a2,Watchdog,monitor,info,prod,2026-03-02T09:01:00Z,Always firing
"""


class Order(TypedDict):
    prices: list[int]
    price: int
    lines: Annotated[list[int], operator.add]
    approved: bool


def order_graph(tax):
    graph = Graph(Order)
    graph.node("tax", lambda state: {"lines": [tax(state["price"])]})
    graph.node("approve", lambda state: Pause(f"Spend {sum(state['lines'])}?"))
    graph.fan_out(START, "tax", over="prices", into="price", if_empty="approve")
    graph.edge("tax", "approve")
    graph.edge("approve", END)
    return graph


def agentlab(*words):
    """Run a command in this process, and return its exit status."""
    return build_app()(list(words), standalone_mode=False) or 0


def review(build, *more):
    options = ["--policy", "policy.toml", "--build", build, "--session", build, "--json"]
    return agentlab("review", "contract.txt", *options, *more)


def bundle(*options):
    """Bundle a stand-in for the course, so that the folder is small and nothing is downloaded."""
    from agentlab.workshop.bundle import writing

    def empty_wheel(folder):
        (path := folder / "agentlab-1.0-py3-none-any.whl").touch()
        return path

    with (
        patch.object(writing, "make_course_wheel", empty_wheel),
        patch.object(writing, "resolve", return_value=[]),
        patch.object(writing, "course_files", return_value={"00_welcome.ipynb": b"{}"}),
    ):
        agentlab("bundle", "bundle", *options)


def store_workspace():
    """Lab 00 is worked, with one answer wrong. Lab 01 is untouched. The others are left out."""
    import nbclient
    import nbformat

    agentlab("start", "workspace", "--no-launch")
    worked, _, *others = sorted(Path("workspace").glob("[0-9]*.ipynb"))
    for path in others:
        path.unlink()
    notebook = nbformat.read(worked, 4)
    answers = {
        "answer:summarise": "def summarise(model, text, max_words):\n"
        '    return model.ask(f"Summarise this in at most {max_words} words:\\n\\n{text}")',
        "answer:take_turn": "def take_turn(model, history, text):\n    return history",
    }
    for cell in notebook.cells:
        for tag in cell.metadata.get("tags", ()):
            cell.source = answers.get(tag, cell.source)
    notebook.cells.append(nbformat.v4.new_code_cell('lab.solution("take_turn")'))
    nbclient.execute(notebook, cwd="workspace")
    nbformat.write(notebook, worked)
    Path("class").mkdir()
    Path("class/learner.ipynb").write_bytes(worked.read_bytes())
    agentlab("grade", "class", "--out", "marks", "--seed", "7", "--jobs", "1")


def store_board():
    """The board has received one check and a vote. A raised hand still waits in the outbox."""
    from agentlab.session.classroom import outbox_path
    from agentlab.session.classroom.outbox import BoardOutbox, Membership
    from agentlab.workshop.board.posts import EventsPost, PinnedPoll
    from agentlab.workshop.board.store import BoardStore

    outbox = BoardOutbox(outbox_path(Path("workspace")))
    with (
        patch("secrets.choice", return_value="A"),
        patch("secrets.token_urlsafe", side_effect=["instructor-token", "projector-token"]),
        contextlib.closing(BoardStore(Path("board"))) as board,
    ):
        token = outbox.token_for(board.code)
        outbox.enrol(Membership("127.0.0.1:8765", token, board.join(token, "Learner 1"), 0), [])
        outbox.add({"kind": "check", "lab": "00", "exercise": "summarise", "status": "passed"})
        outbox.add({"kind": "quiz", "lab": "00", "question": 0, "option": 1})
        post = EventsPost(format=1, after=0, events=outbox.events())
        outbox.note_reply(token, board.receive(board.learner_with(token), post))
        outbox.add({"kind": "hand", "up": True, "lab": "00"})
        board.pin(PinnedPoll(lab="00", question=1))


def store_checkpoints():
    from agentlab.course.contracts.sessions import Checkpoint, Store
    from agentlab.course.production.lab26.tray import Tray

    graph = order_graph(lambda price: price * 6 // 5)
    with Checkpoints("orders.db") as saved:
        graph.run({"prices": [50, 100]}, checkpoints=saved, session="order-1")
    tray = Tray("orders")
    tray.run(graph, "order-2", {"prices": [10]})
    tray.send("blue scarf", "1 Mill Lane", key="C-2")
    Store(Path("lab06.db")).save("review-1", Checkpoint({"step": 0}, {"step": 2}, "critic"))


def store_reviews():
    """Two builds are stopped after three of their five calls. The third waits for approval."""
    Path("contract.txt").write_text(CONTRACT, encoding="utf-8")
    Path("policy.toml").write_text(POLICY, encoding="utf-8")
    generate = MockModel.generate

    def stop_early(model, request):
        if len(model.mock.calls) == 3:
            raise KeyboardInterrupt
        return generate(model, request)

    for build in ("graph", "langgraph"):
        with patch.object(MockModel, "generate", stop_early):
            assert review(build) == 130
    assert review("reference", "--session", "filed", "--yes") == 0
    assert review("reference") == 3


def store_memories():
    from agentlab.memory import LinkedNotes, MemoryStore

    with MemoryStore("memory.db", user="noor") as store:
        store.set_block("human", "Pager: ops-blue")
        store.archive("The staging password rotates on Fridays.")
        store.log(Message("user", "My cat is called Miso."))
        store.log(Message("assistant", "", tool_calls=(ToolCall("c1", "save", '{"a": 1}'),)))
        store.log(Message("tool", "Saved.", tool_call_id="c1"))
        store.page_out(1, "The user has a cat.")
    with LinkedNotes("memory.db", user="noor", threshold=0.3) as notes:
        notes.add("I adopted a puppy.", author="Noor", when="8 May 2023", tags=["pets"])
        notes.add("The puppy I adopted chews shoes.", author="Noor", when="9 May 2023")
        notes.revise(1, "It chews shoes.")


def store_triage():
    Path("alerts.csv").write_text(ALERTS, encoding="utf-8")
    agentlab("triage", "alerts.csv", "--out", "shift")


def store_servers():
    """The state that `setup` saves after an install. The programs themselves are left out."""
    from agentlab.servers.catalog import SERVERS
    from agentlab.servers.site import Site

    with patch.dict("os.environ", AGENTLAB_SERVERS="servers"):
        for server in SERVERS:
            site = Site(server.name)
            site.folder.mkdir(parents=True)
            site.state.key, site.state.choice = "not-a-secret", server.choice
            site.state.steps_done = [step.title for step in server.steps]
            site.state.ports = {service.name: service.port for service in server.services}
            site.save()


def store_bundle():
    bundle("--platform", "windows", "--python", "3.12")


def store_own_labs():
    agentlab("new", "Headlines", "--labs", "own-labs")
    shutil.rmtree("own-labs/own_checks/__pycache__", ignore_errors=True)


def pack(folder, archive):
    private = [json.dumps(str(path))[1:-1].encode() for path in (folder, Path(sys.prefix).parent)]
    with zipfile.ZipFile(archive, "x", zipfile.ZIP_DEFLATED, compresslevel=9) as packed:
        for path in sorted(filter(Path.is_file, folder.rglob("*"))):
            content = path.read_bytes()
            assert not any(name in content for name in private), f"{path} names a local folder"
            packed.write(path, path.relative_to(folder))


if __name__ == "__main__":
    archive = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        for name, store in list(globals().items()):
            if name.startswith("store_"):
                store()
        pack(Path.cwd(), archive)
