"""`agentlab review --build reference`, with its real processes."""

import json
import os
import re
import signal
from dataclasses import asdict

import psutil
import pytest

from agentlab.apps.review.contract import load_contract
from agentlab.apps.review.policy import load_policy
from agentlab.core import ModelError
from tests.reference.staging import HOSTING, SERVICES, Staging, wait_until
from tests.review.reviewing import review

SESSION = ("--session", "acme")
NO_MISHAP = {"planner": 1, "executor": 3, "critic": 3, "reporter": 1, "judge": 1}
posix_only = pytest.mark.skipif(os.name == "nt", reason="needs a pseudo-terminal or a signal")


@pytest.fixture
def staging(tmp_path):
    return Staging(tmp_path)


def expect_one_filing_and_one_trace(staging, run):
    assert run.returncode == 0, run.stderr
    items = review(load_contract(HOSTING), load_policy(staging.folder / "policy.toml"))
    assert json.loads(run.stdout)["items"] == [asdict(item) for item in items]
    (filed,) = staging.filings()
    assert filed["items"] == json.loads(run.stdout)["items"]
    assert [check["passed"] for check in filed["checks"]] == [True, True]
    spans = staging.spans()
    assert len({span.trace_id for span in spans}) == 1
    assert {span.service for span in spans} == {"coordinator", *SERVICES}
    ids = {span.span_id for span in spans}
    assert [span.name for span in spans if span.parent_id not in ids] == ["invoke_workflow review"]
    assert not staging.cues
    staging.expect_nothing_running()


def test_every_process_is_killed_in_turn_and_the_report_is_filed_once(staging):
    listening = set()

    def note_addresses():
        for process in [psutil.Process(staging.coordinator.pid), *staging.services().values()]:
            listening.update(c.laddr.ip for c in process.net_connections() if c.status == "LISTEN")

    staging.cues = {
        ("executor", 1): lambda: staging.kill("library"),
        ("executor", 2): lambda: staging.kill("executor"),
        ("critic", 2): lambda: staging.kill("critic"),
        ("critic", 4): note_addresses,
        ("reporter", 1): lambda: staging.kill("register"),
        ("judge", 1): staging.kill_coordinator,
    }
    killed = staging.run(*SESSION, "--yes")
    restarted = re.findall(r"The (\w+) stopped answering", killed.stderr)
    assert restarted == ["library", "executor", "critic"], killed.stderr
    assert listening == {"127.0.0.1"}
    staging.expect_nothing_running()
    assert staging.filings() == []

    waiting = staging.run(*SESSION)
    assert waiting.returncode == 3, waiting.stderr
    assert "--session acme --policy policy.toml --json --yes" in waiting.stderr
    assert staging.filings() == []

    approved = staging.run(*SESSION, "--yes")
    expect_one_filing_and_one_trace(staging, approved)
    assert approved.stdout == waiting.stdout
    assert staging.calls == NO_MISHAP | {"executor": 4, "critic": 4, "judge": 2}


def test_bad_input_is_refused_before_anything_starts(agentlab, tmp_path):
    half = {"LANGFUSE_PUBLIC_KEY": "pk", "LANGFUSE_SECRET_KEY": ""}
    run = agentlab("review", HOSTING, "--build", "reference", env=half)
    assert (run.returncode, run.stdout) == (2, "")
    assert "Set LANGFUSE_SECRET_KEY too" in run.stderr
    assert list(tmp_path.iterdir()) == []


@pytest.mark.on_demand
def test_the_findings_on_real_contracts_are_those_of_the_other_builds(agentlab, shared_data):
    contracts = sorted((shared_data / "cuad").glob("*.txt"))
    assert contracts
    for number, path in enumerate(contracts, 1):
        run = agentlab("review", path, "--build", "reference", "--yes", "--json", timeout=900)
        assert run.returncode == 0, run.stderr
        assert run.stdout == agentlab("review", path, "--json").stdout, path.name
        assert f"Filed as number {number} " in run.stderr


@pytest.mark.on_demand
def test_the_coordinator_is_killed_at_every_stage(staging):
    staging.start(*SESSION, "--yes")
    wait_until(lambda: staging.services().keys() == SERVICES)
    staging.kill_coordinator()  # while its services are still loading
    staging.finish()
    staging.expect_nothing_running()
    for cue in [("planner", 1), ("executor", 2), ("critic", 3), ("reporter", 1)]:
        staging.cues[cue] = staging.kill_coordinator
        assert staging.run(*SESSION, "--yes").stdout == ""
        staging.expect_nothing_running()
    expect_one_filing_and_one_trace(staging, staging.run(*SESSION, "--yes"))
    expect_one_filing_and_one_trace(staging, staging.run(*SESSION, "--yes"))
    assert staging.calls == {"planner": 2, "executor": 4, "critic": 4, "reporter": 2, "judge": 1}
    assert not list(staging.folder.glob(".agentlab-reviews/*.crewai"))


@pytest.mark.on_demand
def test_all_services_are_killed_at_once_while_starting_and_again_later(staging):
    def kill_all():
        for name in staging.services():  # a dead one is restarted only when it is next needed
            staging.kill(name)

    staging.cues = {("critic", 3): kill_all}
    staging.start("--yes")
    wait_until(lambda: staging.services().keys() == SERVICES)
    kill_all()
    expect_one_filing_and_one_trace(staging, staging.finish())
    assert staging.calls == NO_MISHAP | {"critic": 4}


@pytest.mark.on_demand
@posix_only
def test_a_refusing_model_then_ctrl_c_then_a_no_at_the_terminal(staging):
    import pty

    def refuse():
        raise ModelError("The account has no credit.", 402)

    staging.cues = {("executor", 2): refuse}
    failed = staging.run(*SESSION)
    assert (failed.returncode, failed.stdout) == (2, "")
    assert "no credit" in failed.stderr
    assert "To continue: agentlab review" in failed.stderr
    assert "Traceback" not in failed.stderr

    staging.cues = {("critic", 2): lambda: staging.coordinator.send_signal(signal.SIGINT)}
    interrupted = staging.run(*SESSION)
    assert interrupted.returncode == 130, interrupted.stderr
    assert "Traceback" not in interrupted.stderr
    staging.expect_nothing_running()

    keyboard, terminal = pty.openpty()
    try:
        os.write(keyboard, b"what?\nNo\n")
        assert staging.run(*SESSION, stdin=terminal, stderr=terminal).returncode == 1
        assert os.read(keyboard, 10_000).count(b"File this report?") == 2
    finally:
        os.close(keyboard)
        os.close(terminal)
    assert staging.run(*SESSION, "--yes").returncode == 1
    assert staging.filings() == []
