"""`agentlab list` and `agentlab status`, and the progress that a workspace keeps."""

import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from agentlab.checking import Verdict
from agentlab.course import catalog
from agentlab.session.progress import MARKER, Entry, Progress
from agentlab.session.status import next_lab, standings


@pytest.fixture
def progress(tmp_path):
    (tmp_path / "agentlab-workspace" / MARKER).mkdir(parents=True)
    return Progress(tmp_path / "agentlab-workspace")


def test_list_names_every_lab_and_loads_no_framework(agentlab):
    listed = agentlab("list", "--json", env={"PYTHONPROFILEIMPORTTIME": "1"})
    labs = json.loads(listed.stdout)
    assert [lab["id"] for lab in labs] == sorted(catalog.LABS)
    for lab in labs:
        assert lab["name"].startswith(f"{lab['id']}_") and lab["minutes"] > 0
        assert lab["exercises"] and all(
            e["id"] and e["name"].isidentifier() for e in lab["exercises"]
        )
    loaded = {line.split("|")[-1].strip().split(".")[0] for line in listed.stderr.splitlines()}
    assert "agentlab" in loaded
    assert not loaded & {"crewai", "langgraph", "autogen_core", "autogen_agentchat", "openai"}
    text = agentlab("list").stdout
    assert all(lab["title"] in text for lab in labs)


def test_status_shows_what_is_left_and_what_was_assisted(agentlab, progress):
    lab = catalog.all_labs()[0]
    first, second = (exercise.id for exercise in lab.exercises[:2])
    progress.mark_assisted(lab.id, first)
    progress.record(lab.id, Verdict(first, "passed"))
    progress.record(lab.id, Verdict(second, "failed"))
    progress.record("no-such-lab", Verdict("gone", "passed"))

    text = agentlab("status").stdout
    for said in (f"to do: {second}", f"assisted: {first}", "\n1 of ", f"open {lab.name}.ipynb"):
        assert said in text
    (progress.workspace / "notes").mkdir()
    status = json.loads(agentlab("status", "--json", cwd=progress.workspace / "notes").stdout)
    assert (status["next"], status["labs"][0]["state"]) == (lab.id, "started")
    assert [e["status"] for e in status["labs"][0]["exercises"][:2]] == ["passed", "failed"]


def test_status_without_a_workspace_says_how_to_make_one(agentlab):
    done = agentlab("status")
    assert done.returncode == 2 and "agentlab start" in done.stderr


def test_the_next_lab_is_one_under_way_whose_prerequisites_are_done():
    lab = catalog.all_labs()[0]
    needs = {"a": (), "b": ("a",), "c": ()}
    labs = [replace(lab, name=f"{name}_lab", needs=after) for name, after in needs.items()]

    def after(done="", tried="", latest=None):
        entries = [
            Entry(name, exercise.id, "passed" if name in done else "failed", name in done, False)
            for name in done + tried
            for exercise in lab.exercises
        ]
        return getattr(next_lab(standings(labs, entries), latest), "id", None)

    assert (after(), after(tried="b"), after(tried="c")) == ("a", "a", "c")
    assert (after(done="a"), after(done="abc")) == ("b", None)
    assert (after(tried="bc", latest="b"), after(done="b", latest="b")) == ("b", "c")


def test_a_pass_is_kept_and_a_later_look_at_the_solution_is_not_assistance(progress):
    progress.record("04", Verdict("plan", "passed"))
    progress.record("04", Verdict("plan", "error"))
    progress.mark_assisted("04", "plan")
    assert progress.entries() == [Entry("04", "plan", "error", passed=True, assisted=False)]


def test_kernels_that_save_at_once_lose_nothing(progress):
    def save(number):
        Progress(progress.workspace).record("04", Verdict(f"e{number}", "passed"))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(save, range(24)))
    assert len(progress.entries()) == 24


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"rubbish" * 99,
        lambda data: data[:5000],
        lambda data: data[:4096] + b"x" * 4096,
    ],
    ids=["overwritten", "cut short", "a bad page"],
)
def test_a_damaged_progress_file_is_set_aside_and_reported(damage, agentlab, progress):
    progress.record("04", Verdict("plan", "passed"))
    damaged = damage(progress.path.read_bytes())
    progress.path.write_bytes(damaged)

    done = agentlab("status")

    assert done.returncode == 0 and "progress.sqlite.damaged-1" in done.stderr
    assert progress.path.with_name("progress.sqlite.damaged-1").read_bytes() == damaged
    progress.record("04", Verdict("other", "passed"))
    assert [entry.exercise_id for entry in progress.entries()] == ["other"]


def test_progress_that_cannot_be_saved_gives_one_note_and_spoils_no_check(progress, capsys):
    progress.path.mkdir()
    progress.record("04", Verdict("plan", "passed"))
    progress.mark_assisted("04", "plan")
    assert capsys.readouterr().err.count("progress was not saved") == 1
