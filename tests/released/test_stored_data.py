"""Data that release 0bc6b55 stored opens whole. record.py made it, by running that release."""

import csv
import json
import sqlite3
import subprocess
import zipfile
from contextlib import closing
from pathlib import Path

import pytest

from agentlab.core import Message, ToolCall
from agentlab.course import catalog
from agentlab.graph import Checkpoints
from agentlab.memory import LinkedNotes, MemoryStore
from agentlab.mock import MockModel
from tests.released import record

RELEASE = "0bc6b55"
HERE = Path(__file__).parent
FINDINGS = [("Governing Law", "2", "meets", "approved"), ("Insurance", "1", "deviates", "approved")]


@pytest.fixture(autouse=True)
def stored(tmp_path, monkeypatch):
    with zipfile.ZipFile(HERE / f"{RELEASE}.zip") as archive:
        archive.extractall(tmp_path)
    monkeypatch.chdir(tmp_path)
    yield
    assert not [*tmp_path.rglob("*.damaged-*"), *tmp_path.rglob("*.kept-*")]


@pytest.fixture
def models_called(monkeypatch):
    called, generate = [], MockModel.generate

    def noting(model, request):
        called.append(model.name)
        return generate(model, request)

    monkeypatch.setattr(MockModel, "generate", noting)
    return called


def rows_of(path, *columns):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return [tuple(row[column] for column in columns) for row in csv.DictReader(file)]


def findings_in(report):
    fields = ("policy_area", "section_id", "finding", "status")
    return [tuple(item[field] for field in fields) for item in json.loads(report)["items"]]


def test_progress(capsys):
    record.agentlab("status", "workspace", "--json")
    assert json.loads(capsys.readouterr().out)["labs"][0]["exercises"] == [
        {"id": "summarise", "status": "passed", "passed": True, "assisted": False},
        {"id": "take_turn", "status": "failed", "passed": False, "assisted": True},
    ]


def test_a_workspace_knows_which_notebooks_were_worked_in():
    from agentlab.session.workspace import fill

    worked, untouched = sorted(Path("workspace").glob("[0-9]*.ipynb"))
    work = worked.read_bytes()
    outcomes = fill(Path("workspace"), {worked.name: b"newer", untouched.name: b"newer"})
    assert outcomes == {worked.name: "outdated", untouched.name: "updated"}
    assert worked.read_bytes() == work


def test_results():
    from agentlab.grading.running import Result

    (submission,) = json.loads(Path("marks/results.json").read_bytes())["submissions"]
    result = Result.from_json(submission)
    assert (result.lab, result.score, result.max_score) == ("00", 1, 2)
    assert [verdict.status for verdict in result.verdicts] == ["passed", "failed"]
    assert result.answers["take_turn"].endswith("return history")


def test_the_grading_store_holds_the_result():
    from agentlab.grading.batch.store import Store

    with closing(sqlite3.connect("marks/.agentlab-grading.db")) as database:
        ((key,),) = database.execute("SELECT key FROM results")
    with closing(Store(Path("marks"))) as store:
        assert store.is_graded(key)
        assert [verdict.status for verdict in store.load(key).verdicts] == ["passed", "failed"]


def test_a_worked_notebook_gets_the_same_mark_in_the_same_folder_of_reports(agentlab):
    done = agentlab("grade", "class", "--out", "marks", "--seed", "7", "--jobs", "1")
    assert done.returncode == 0, done.stderr
    marks = rows_of("marks/grades.csv", "learner", "lab", "status", "score", "max_score")
    assert marks == [("learner", "00", "graded", "1", "2")]


def test_the_board():
    from agentlab.workshop.board.store import BoardStore

    with closing(BoardStore(Path("board"))) as board:
        assert (board.code, board.instructor_token) == ("AAAAAAAA", "instructor-token")
        assert (board.pinned.lab, board.pinned.question) == ("00", 1)
    record.agentlab("board", "board", "--export", "board.csv")
    check, vote = rows_of("board.csv", "learner", "lab", "item", "status", "tries", "choice")
    assert check == ("Learner 1", "00", "summarise", "passed", "1", "")
    assert (vote[2], vote[5]) == ("quiz 1", catalog.get_lab("00").quiz[0].options[1])


def test_the_outbox_knows_what_still_waits_and_the_board_knows_its_sender():
    from agentlab.session.classroom import outbox_path
    from agentlab.session.classroom.outbox import BoardOutbox
    from agentlab.workshop.board.store import BoardStore

    outbox = BoardOutbox(outbox_path(Path("workspace")))
    member = outbox.membership()
    assert (member.address, member.name) == ("127.0.0.1:8765", "Learner 1")
    assert [event["kind"] for event in outbox.events()] == ["check", "quiz", "hand"]
    assert [event["kind"] for event in outbox.events(member.received)] == ["hand"]
    with closing(BoardStore(Path("board"))) as board:
        assert board.learner_with(member.token)["received"] == member.received


def test_a_paused_graph_goes_on_without_running_a_node_again():
    graph, order = record.order_graph(pytest.fail), {"prices": [50, 100]}
    with Checkpoints("orders.db") as saved:
        assert graph.run(order, checkpoints=saved, session="order-1").question == "Spend 180?"
        run = graph.run(order, checkpoints=saved, session="order-1", answer={"approved": True})
    assert (run.state["lines"], run.state["approved"]) == ([60, 120], True)


def test_lab_06s_checkpoints():
    from agentlab.course.lab06.parts.sessions import Checkpoint, Store

    saved = Store(Path("lab06.db")).load("review-1")
    assert saved == Checkpoint({"step": 0}, {"step": 2}, "critic")


def test_lab_26s_trays():
    from agentlab.course.lab26.parts.tray import Tray

    tray = Tray("orders")
    tray.send("blue scarf", "1 Mill Lane", key="C-2")
    assert tray.sent() == [("blue scarf", "1 Mill Lane")]
    (waiting,) = tray.waiting()
    assert (waiting.session, waiting.question) == ("order-2", "Spend 12?")
    assert tray.answer(record.order_graph(pytest.fail), waiting, {"approved": True})
    assert tray.waiting() == []


@pytest.mark.parametrize("build", ["graph", "langgraph"])
def test_a_stopped_review_makes_only_its_last_two_calls(build, models_called, capsys):
    assert record.review(build) == 0
    assert findings_in(capsys.readouterr().out) == FINDINGS
    assert models_called == ["mock-executor", "mock-critic"]


def test_the_reference_build_files_a_waiting_review_after_the_earlier_filing(agentlab):
    from agentlab.apps.reference.journal import read_spans

    (trace,) = Path(".agentlab-reviews").glob("reference-*.trace.db")
    before = read_spans(trace)
    assert len(before) == 34
    options = ["--policy", "policy.toml", "--build", "reference", "--session", "reference"]
    done = agentlab("review", "contract.txt", *options, "--json", "--yes")
    assert findings_in(done.stdout) == FINDINGS
    assert "Filed as number 2" in done.stderr
    assert "Reviewed" not in done.stderr
    assert {span.trace_id for span in read_spans(trace)} == {before[0].trace_id}


def test_memories():
    with MemoryStore("memory.db", user="noor") as store:
        assert store.blocks() == {"persona": "", "human": "Pager: ops-blue"}
        assert store.summary() == "The user has a cat."
        assert store.queue() == [
            Message("assistant", "", tool_calls=(ToolCall("c1", "save", '{"a": 1}'),)),
            Message("tool", "Saved.", tool_call_id="c1"),
        ]
        assert store.search_messages("cat") == [Message("user", "My cat is called Miso.")]
        assert store.search_archive("password") == ["The staging password rotates on Fridays."]


def test_linked_notes():
    with LinkedNotes("memory.db", user="noor", threshold=0.3) as notes:
        note = notes.get(1)
        assert (note.text, note.tags, note.links) == ("I adopted a puppy.", ["pets"], [2])
        assert (note.context, note.author, note.when) == ("It chews shoes.", "Noor", "8 May 2023")
        # A new note links to the old ones only if their stored vectors still mean the same.
        assert notes.add("I adopted a puppy.", author="Noor").links == [1, 2]


def test_triage_remembers_its_alerts_and_pages_nobody_again(models_called, capsys):
    files = [Path("shift", f"{name}.jsonl") for name in ("pages", "tickets", "archive")]
    before = [path.read_text(encoding="utf-8") for path in files]
    record.agentlab("triage", "alerts.csv", "--out", "shift", "--json")
    alerts = json.loads(capsys.readouterr().out)["alerts"]
    decisions = [(alert["id"], alert["decision"], alert["ticket"]) for alert in alerts]
    assert decisions == [("a1", "paged", "T-0001"), ("a2", "archived", None)]
    assert [path.read_text(encoding="utf-8") for path in files] == before
    assert models_called == []


@pytest.mark.parametrize("name", ["letta", "local-model", "n8n", "parlant"])
def test_server_state(name, monkeypatch):
    from agentlab.servers.site import Site

    monkeypatch.setenv("AGENTLAB_SERVERS", "servers")
    saved, site = json.loads(Path("servers", name, "state.json").read_bytes()), Site(name)
    assert site.key == "not-a-secret"
    assert (site.state.steps_done, site.state.ports) == (saved["steps_done"], saved["ports"])
    assert site.state.choice.items() >= saved["choice"].items()


def test_a_bundle_can_be_verified_and_added_to(tmp_path):
    from agentlab.workshop.bundle import install

    manifest = install.read_manifest(Path("bundle"))
    install.copy_and_verify(Path("bundle"), manifest["files"], tmp_path / "copy")
    assert (tmp_path / "copy/labs/00_welcome.ipynb").read_bytes() == b"{}"
    record.bundle("--platform", "linux")
    targets = install.read_manifest(Path("bundle"))["targets"]
    assert {(t["platform"], t["python"]) for t in targets} == {
        ("windows", "3.12"),
        ("linux", "3.12"),
    }


def test_a_folder_of_own_labs(agentlab):
    done = agentlab("check", "own-labs/solutions/50_headlines.ipynb", "--labs", "own-labs")
    assert "1 of 1 exercises passed" in done.stdout, done.stderr


@pytest.mark.on_demand
@pytest.mark.parametrize("lab_id", [f"{number:02}" for number in range(34)])
def test_the_releases_worked_notebook_gets_full_marks(lab_id, agentlab):
    def git(*words):
        return subprocess.run(["git", *words], cwd=HERE.parents[1], capture_output=True).stdout

    names = git("ls-tree", "--name-only", f"{RELEASE}:solutions").decode().split()
    if not names:
        pytest.skip(f"this checkout does not have commit {RELEASE}")
    (name,) = (name for name in names if name.startswith(lab_id) and name.endswith(".ipynb"))
    Path(name).write_bytes(git("show", f"{RELEASE}:solutions/{name}"))
    done = agentlab("check", name, timeout=900)
    assert done.returncode == 0, done.stdout + done.stderr
