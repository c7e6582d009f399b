"""`--session`, through the real command. A loopback model lets a test kill it in mid-call."""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing
from dataclasses import asdict

import pytest

from agentlab.apps.review.examples import SAMPLES
from agentlab.apps.review.policy import DEFAULT_POLICY
from agentlab.builds import prompts
from agentlab.core import Request, user
from agentlab.course.shared.contracts import roles
from agentlab.course.shared.contracts.documents import CONTRACT, POLICY
from tests.review.reviewing import review
from tests.workshop.servers import completion, provider

ROLES = {
    prompts.PLANNER: roles.planner,
    prompts.EXECUTOR: roles.executor,
    prompts.CRITIC: roles.critic,
}
CALLS = 1 + 2 * len(POLICY)
KILLED_AT = 10
REVIEW = ["review", "hosting.txt", "--policy=policy.toml", "--session=acme/1", "--json"]


@pytest.fixture(autouse=True)
def files(tmp_path):
    shutil.copy(SAMPLES / "hosting.txt", tmp_path)
    shutil.copy(DEFAULT_POLICY, tmp_path)


def assert_reported_in_full(done):
    assert done.returncode == 0 and "Traceback" not in done.stderr, done.stderr
    assert json.loads(done.stdout)["items"] == [asdict(item) for item in review(CONTRACT)]


@pytest.mark.parametrize("build", ["graph", "langgraph"])
def test_a_killed_run_resumes_and_repeats_only_the_call_in_flight(build, agentlab, tmp_path):
    calls, is_waiting = [], threading.Event()

    def answer(body):
        calls.append(body["messages"])
        if len(calls) == KILLED_AT:
            return is_waiting.set()
        instructions, material = (message["content"] for message in body["messages"])
        return completion(ROLES[instructions](Request([user(material)])))

    with provider(answer) as (address, _):
        env = {"AGENTLAB_MODEL": "big", "AGENTLAB_BASE_URL": address}
        command = [sys.executable, "-m", "agentlab", *REVIEW, f"--build={build}"]
        with subprocess.Popen(command, cwd=tmp_path, env=os.environ | env) as first:
            while not is_waiting.wait(0.1):
                assert first.poll() is None, "it ended before it could be killed"
            first.kill()
        resumed = agentlab(*REVIEW, f"--build={build}", env=env)

    assert_reported_in_full(resumed)
    assert "Resuming" in resumed.stderr and "mock" not in json.loads(resumed.stdout)["notice"]
    assert len(calls) == CALLS + 1 and calls[KILLED_AT] == calls[KILLED_AT - 1]


def test_a_changed_contract_or_policy_is_refused_and_the_session_is_kept(agentlab, tmp_path):
    agentlab(*REVIEW)
    for what, name in (("contract", "hosting.txt"), ("policy", "policy.toml")):
        original = (tmp_path / name).read_text("utf-8")
        (tmp_path / name).write_text(original.replace("Delaware", "Ohio"), "utf-8")
        refused = agentlab(*REVIEW)
        assert (refused.returncode, refused.stdout) == (2, "")
        assert f"The {what} changed" in refused.stderr and "new --session" in refused.stderr
        (tmp_path / name).write_text(original, "utf-16")  # saved another way, but the same words
    resumed = agentlab(*REVIEW)
    assert_reported_in_full(resumed)
    assert "Resuming" in resumed.stderr


@pytest.mark.parametrize(
    ("build", "change"),
    [
        ("graph", "UPDATE journal SET entry = replace(entry, 'Delaware', 'Delawore')"),
        pytest.param(
            "langgraph",
            "UPDATE checkpoints SET checkpoint = substr(checkpoint, 1, 50)",
            marks=pytest.mark.on_demand,
        ),
    ],
    ids=["graph", "langgraph"],
)
def test_a_damaged_checkpoint_is_set_aside_and_reported(build, change, agentlab, tmp_path):
    agentlab(*REVIEW, f"--build={build}")
    [checkpoints] = (tmp_path / ".agentlab-reviews").glob("acme-1-*.db")
    with closing(sqlite3.connect(checkpoints)) as database, database:
        database.execute(change)
    after_bad_rows = agentlab(*REVIEW, f"--build={build}")
    assert_reported_in_full(after_bad_rows)
    assert "damaged" in after_bad_rows.stderr

    checkpoints.write_bytes(b"rubbish" * 99)
    after_bad_file = agentlab(*REVIEW, f"--build={build}")
    assert_reported_in_full(after_bad_file)
    kept = max(checkpoints.parent.glob("*.damaged-?"))
    assert kept.name in after_bad_file.stderr and kept.read_bytes() == b"rubbish" * 99
