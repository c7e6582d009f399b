"""`agentlab reset`, and what `start` does with each lab after an upgrade."""

import json

import nbformat

from agentlab.course import catalog
from agentlab.session.workspace import fill, restore

FRESH = catalog.learner_notebook(catalog.get_lab("04"))


def test_every_reset_keeps_what_was_there(agentlab, tmp_path):
    fill(tmp_path, {FRESH.name: FRESH.read_bytes()})
    for spelling, work in (("4", b"first"), (FRESH.name.upper(), b"second")):
        (tmp_path / FRESH.name).write_bytes(work)
        assert "Your version is now" in agentlab("reset", spelling).stdout
        assert (tmp_path / FRESH.name).read_bytes() == FRESH.read_bytes()
    assert restore(tmp_path, FRESH) is None
    assert [path.read_bytes() for path in sorted(tmp_path.glob("saved/*"))] == [b"first", b"second"]


def test_a_deleted_lab_comes_back(tmp_path):
    assert restore(tmp_path, FRESH) is None
    assert (tmp_path / FRESH.name).read_bytes() == FRESH.read_bytes()


def test_work_that_cannot_be_kept_is_left_in_place(agentlab, tmp_path):
    fill(tmp_path, {FRESH.name: b"mine", "saved": b"a file in the folder's way"})
    refused = agentlab("reset", "04")
    assert refused.returncode == 2 and "Nothing was changed" in refused.stderr
    assert (tmp_path / FRESH.name).read_bytes() == b"mine"


def test_outside_a_workspace_it_says_how_to_make_one(agentlab):
    assert "agentlab start" in agentlab("reset", "04").stderr


def test_an_upgrade_refreshes_a_lab_that_was_only_opened_and_saved(tmp_path):
    old, names = FRESH.read_bytes(), ("saved", "run", "typed")
    fill(tmp_path, dict.fromkeys(names, old))
    for name in names:
        notebook = nbformat.reads(old.decode(), as_version=4)
        notebook.metadata["language_info"] = {"name": "python"}
        if name == "run":
            notebook.cells[1].outputs = [nbformat.v4.new_output("stream", text="a paid reply")]
        if name == "typed":
            notebook.cells[1].source += "\nx = 1"
        (tmp_path / name).write_text(json.dumps(notebook), encoding="utf-8")
    outcomes = fill(tmp_path, dict.fromkeys(names, old.replace(b"Predict", b"Guess")))
    assert outcomes == {"saved": "updated", "run": "outdated", "typed": "outdated"}


def test_start_names_an_edited_lab_that_has_a_newer_version(agentlab, tmp_path):
    fill(tmp_path, {FRESH.name: b"an older release"})
    (tmp_path / FRESH.name).write_bytes(b"mine")
    assert f"newer {FRESH.name}. `agentlab reset 04`" in agentlab("start", "--no-launch").stdout
    assert (tmp_path / FRESH.name).read_bytes() == b"mine"
