"""Run the real command against a model that the test serves, and act at a chosen model call."""

import json
import os
import sqlite3
import subprocess
import sys
import time
from collections import Counter
from contextlib import closing, suppress

import psutil

from agentlab.apps.reference.journal import read_spans
from agentlab.apps.review.policy import DEFAULT_POLICY
from agentlab.course.lab33 import roles
from agentlab.mock import Mock

HOSTING = DEFAULT_POLICY.parent / "samples" / "hosting.txt"
SERVICES = {"executor", "critic", "library", "register"}
POLICY = """[areas]
"Governing Law" = "The law of Delaware or New York must govern."
"Cap On Liability" = "The cap must be at least 12 months of fees."
"Insurance" = "Cover must be at least $1,000,000."
"""
PARTS = {
    "You plan a contract review": ("planner", "mock-planner"),
    "You compare a contract": ("executor", roles.EXECUTOR),
    "You check a colleague": ("critic", "mock-critic"),
    "You write the covering note": ("reporter", roles.REPORTER),
    "You are an evaluator": ("judge", roles.JUDGE),
}


class Staging:
    """`cues` maps (part, n) to what happens during that part's nth model call."""

    def __init__(self, folder):
        self.folder, self.cues, self.calls = folder, {}, Counter()
        self.coordinator, self.seen = None, set()
        self.endpoint = Mock({"everyone": self._play}).endpoint("everyone")
        (folder / "policy.toml").write_text(POLICY, encoding="utf-8")

    def run(self, *options, **streams):
        self.start(*options, **streams)
        return self.finish()

    def start(self, *options, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE):
        settings = {"AGENTLAB_MODEL": "everyone", "AGENTLAB_BASE_URL": self.endpoint.base_url}
        words = ["review", HOSTING, "--build=reference", "--policy=policy.toml", "--json", *options]
        self.coordinator = subprocess.Popen(
            [sys.executable, "-m", "agentlab", *map(str, words)],
            cwd=self.folder,
            env={k: v for k, v in os.environ.items() if not k.startswith("LANGFUSE_")} | settings,
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=stderr,
            encoding="utf-8",
        )

    def finish(self):
        try:
            out, err = self.coordinator.communicate(timeout=900)
        finally:
            self.coordinator.kill()
        return subprocess.CompletedProcess([], self.coordinator.returncode, out, err)

    def services(self):
        """The coordinator's living services, by name."""
        found = {}
        for child in psutil.Process(self.coordinator.pid).children(recursive=True):
            with suppress(psutil.Error, IndexError):
                self.seen.add(child)
                if (name := child.cmdline()[-1]) in SERVICES:
                    found[name] = child
        return found

    def kill(self, name):
        victim = self.services()[name]
        victim.kill()
        wait_until(lambda: not is_alive(victim))

    def kill_coordinator(self):
        self.services()
        self.coordinator.kill()

    def expect_nothing_running(self):
        assert len(self.seen) >= len(SERVICES)
        wait_until(lambda: not any(map(is_alive, self.seen)))

    def filings(self):
        with closing(
            sqlite3.connect(self.folder / ".agentlab-reviews" / "register.db")
        ) as register:
            return [json.loads(text) for (text,) in register.execute("SELECT report FROM filings")]

    def spans(self):
        (path,) = self.folder.glob(".agentlab-reviews/*.trace.db")
        return read_spans(path)

    def _play(self, request):
        part, role = next(PARTS[words] for words in PARTS if words in request.text)
        self.calls[part] += 1
        self.services()
        self.cues.pop((part, self.calls[part]), lambda: None)()
        return roles.ROLES[role](request)


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def wait_until(condition, seconds=300):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
