import json
import os
import sys
from importlib import metadata

import pytest

from agentlab.course import catalog
from agentlab.providers import OpenAIModel
from agentlab.session.workspace import fill
from agentlab.testing import assistant
from agentlab.workshop.doctor import examine, kernels
from agentlab.workshop.doctor.finding import Finding
from tests.providers.stand_ins import PROVIDERS, standing_in
from tests.workshop.servers import completion, provider

KEY = "sk-not-to-be-shown"


@pytest.fixture
def findings(tmp_path, monkeypatch):
    """One check's findings under some settings, without the slow start of the labs' kernel."""
    monkeypatch.setattr(kernels, "own", lambda folder: iter([]))
    monkeypatch.setattr(OpenAIModel, "spent", 0.0)

    def find(check, **settings):
        for name, value in settings.items():
            monkeypatch.setenv(name, value)
        return [finding for name, finding in examine(tmp_path, port=0) if name == check]

    return find


def test_an_untidy_set_up_gets_notes_and_no_fault(
    agentlab, tmp_path, taken_port, register_kernel, other_python
):
    workspace = tmp_path / "mes leçons d'été"
    fill(workspace, {})
    (workspace / ".agentlab" / "progress.sqlite").write_bytes(b"rubbish" * 99)
    (tmp_path / ".env").write_text(f"OPENAI_API_KEY={KEY}\n")
    with provider(lambda body: (502, {})) as (address, seen):
        env = register_kernel(other_python, "-m", "ipykernel_launcher")
        env |= {"OPENAI_API_KEY": KEY, "OPENAI_BASE_URL": address}
        proxy = address.replace("//", f"//user:{KEY}@")
        env |= dict.fromkeys(["HTTP_PROXY", "http_proxy", "HTTPS_PROXY", "https_proxy"], proxy)
        done = agentlab("doctor", workspace, "--json", f"--port={taken_port}", env=env)

    report = json.loads(done.stdout)
    assert (done.returncode, report["ok"], done.stderr, seen) == (0, True, "", []), done.stdout
    assert KEY not in done.stdout
    checks = report["checks"]
    assert "ok" in [check["level"] for check in checks if check["name"] == "kernel"]
    for name, cause in {
        "workspace": "progress.sqlite.damaged-1",
        "port": f"{taken_port} is in use",
        "keys": "OPENAI_API_KEY",
        "dotenv": str(tmp_path / ".env"),
        "proxy": "HTTP_PROXY",
        "other_kernel": str(other_python),
    }.items():
        assert any(
            c["name"] == name and c["level"] == "note" and cause in c["message"] for c in checks
        )


def test_a_file_that_hides_the_course_from_the_kernel_is_a_fault(agentlab, tmp_path):
    fill(tmp_path / "agentlab-workspace", {"agentlab.py": b"", "mine.py": b""})
    done = agentlab("doctor", "--port=0")
    [fault] = [line for line in done.stdout.splitlines() if line.startswith("FAULT")]
    assert (done.returncode, done.stderr) == (1, "")
    assert "kernel" in fault and fault.endswith("library: agentlab.py.")


def test_a_framework_that_does_not_load_in_the_kernel_is_a_fault(tmp_path, monkeypatch):
    only_lab = """
from dataclasses import replace
from agentlab.course import catalog
lab = replace(catalog.get_lab("04"), name="98_broken", imports=("absent",))
catalog.all_labs = lambda: [lab, replace(lab, extra="optional")]
"""
    monkeypatch.setattr(kernels, "OPEN_THE_LABS", only_lab + kernels.OPEN_THE_LABS)
    required, optional = kernels.own(tmp_path)
    assert (required.level, optional.level) == ("fault", "note")
    assert "98" in required.message and "absent" in required.message


def test_a_clean_set_up_has_only_the_missing_workspace_to_note(findings):
    assert findings("other_kernel") == []
    [note] = findings("workspace")
    assert note.level == "note" and "agentlab start" in note.message


def test_a_registered_kernel_whose_python_is_gone(findings, register_kernel, tmp_path):
    [note] = findings("other_kernel", **register_kernel(tmp_path / "gone" / "python"))
    assert note.level == "note" and "gone" in note.message and "agentlab start" in note.message


def test_a_registered_kernel_of_this_environment_needs_no_note(findings, register_kernel):
    # By another spelling, so that only starting it can tell.
    folder, name = os.path.split(sys.executable)
    same = register_kernel(f"{folder}{os.sep}.{os.sep}{name}", "-m", "ipykernel_launcher")
    assert findings("other_kernel", **same) == []


@pytest.mark.parametrize(
    ("reply", "cause", "fix"),
    [
        ((401, {"error": {"message": f"Bad key {KEY}"}}), "key was refused", "AGENTLAB_API_KEY"),
        ((429, {"error": {"code": "insufficient_quota"}}), "no credit", "Add credit"),
        (None, "No answer", "AGENTLAB_TIMEOUT"),
        (completion(""), "no text", "another model"),
        ((200, "a web page"), "not OpenAI's JSON", "AGENTLAB_BASE_URL"),
    ],
    ids=["wrong key", "no credit", "no answer", "empty", "not a model"],
)
def test_a_real_model_that_fails_is_a_fault(reply, cause, fix, findings):
    with provider(lambda body: reply) as (address, _):
        settings = {"AGENTLAB_BASE_URL": address, "AGENTLAB_TIMEOUT": "60" if reply else "0.2"}
        [fault] = findings("model", AGENTLAB_MODEL="big", AGENTLAB_API_KEY=KEY, **settings)
    assert fault.level == "fault" and cause in fault.message and fix in fault.message
    assert KEY not in fault.message


def test_a_model_that_only_writes_text_is_told_its_labs_and_never_gets_a_stray_key(findings):
    with provider(lambda body: completion("OK")) as (address, seen):
        text, tools, schema, labs = findings(
            "model", AGENTLAB_MODEL="big", AGENTLAB_BASE_URL=address, OPENAI_API_KEY=KEY
        )
    assert [finding.level for finding in (text, tools, schema)] == ["ok", "note", "note"]
    assert "called no tool" in tools.message and "not JSON" in schema.message
    can, _, cannot = labs.message.partition("not those of")
    assert "00" in can and "02" not in can and "02" in cannot and "04" in cannot
    assert KEY not in "".join(seen)


@pytest.mark.parametrize("name", ["anthropic", "openai", "gemini", "deepseek"])
def test_an_able_model_can_run_every_lab(findings, name):
    def able(request):
        if request.tools:
            return assistant(request)
        return '{"city": "Lima", "nights": 3}' if "Lima" in request.text else "OK"

    with standing_in(PROVIDERS[name], {name: able}) as server:
        found = findings("model", AGENTLAB_MODEL=name, AGENTLAB_BASE_URL=server.url)
    assert [finding.level for finding in found] == ["ok"] * 4, found
    assert "every lab" in found[-1].message


def test_a_key_without_a_model_is_noted(findings):
    notes = findings("keys", AGENTLAB_API_KEY=KEY)
    assert any("Without AGENTLAB_MODEL" in note.message for note in notes)


def test_a_missing_library_is_a_fault_and_a_missing_extra_a_note(findings, monkeypatch):
    wanted = ["absent>=1", "pytest<1", "optional; extra == 'all'"]
    monkeypatch.setattr(metadata, "requires", lambda name: wanted)
    fault, note = findings("libraries")
    assert fault.level == "fault" and fault.message.startswith("absent is not installed; pytest is")
    assert note.level == "note" and note.message.startswith("optional is not installed.")


def test_lost_notebooks_or_pages_are_faults(findings, monkeypatch, tmp_path):
    monkeypatch.setattr(catalog, "solution_notebook", lambda lab: tmp_path / "lost.ipynb")
    [lost], [pages] = findings("labs"), findings("jupyterlab", JUPYTERLAB_DIR=str(tmp_path))
    assert lost.level == "fault" and "lost.ipynb" in lost.message
    assert pages.level == "fault" and "JUPYTERLAB_DIR" in pages.message


def test_a_check_that_crashes_is_a_fault_and_the_rest_still_run(findings, monkeypatch):
    monkeypatch.setitem(sys.modules, "jupyterlab.commands", None)
    assert [fault.level for fault in findings("jupyterlab")] == ["fault"]
    assert findings("model") == [
        Finding("ok", "The labs use the mock model, which needs no key and no network.")
    ]
