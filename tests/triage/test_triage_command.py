import json
import subprocess
import sys

import pytest

from agentlab.apps.triage import folder
from agentlab.core import AgentlabError
from agentlab.course.lab32.parts.day import SimulatedDay, generate_day
from agentlab.mock import Mock, faults

FILES = ("tickets.jsonl", "pages.jsonl", "archive.jsonl")
DOWN = '{"labels": {"alertname": "Down\\u001b[2J", "severity": "critical"}}'


def triage(agentlab, *args, **options):
    run = agentlab("triage", *args, "--json", **options)
    assert run.returncode == 0, run.stderr
    return json.loads(run.stdout)


def contents(out):
    return [(out / name).read_text(encoding="utf-8") for name in FILES]


def test_the_sample_day_twice(agentlab, tmp_path):
    assert agentlab("triage", "--examples", "d").returncode == 0
    args = ["d/alerts.jsonl", "--out", "out", "--logs", "d/logs.txt", "--history", "d/history.txt"]
    text = agentlab("triage", *args, "--truth", "d/truth.csv").stdout
    assert "Accuracy: 93.0% of 200" in text and "4 real alerts archived, 0 of them urgent" in text
    assert text.count("(simulated)") == 2
    first, before = (
        json.loads((tmp_path / "out/report.json").read_text()),
        contents(tmp_path / "out"),
    )
    again = triage(agentlab, *args)
    assert again["alerts"] == first["alerts"] and len(again["alerts"]) == 200
    assert (again["report"]["seen_before"], again["report"]["model_calls"]) == (200, 0)
    assert contents(tmp_path / "out") == before
    assert "Try what worked before" in before[0]


def test_a_killed_run_resumes_with_nothing_lost_or_doubled(agentlab, tmp_path):
    days = [generate_day(number=number) for number in range(6)]
    logs = "\n".join(day.evidence["logs"] for day in days)
    SimulatedDay([a for day in days for a in day.alerts], evidence={"logs": logs}).save(tmp_path)
    args = ["alerts.jsonl", "--logs", "logs.txt", "--out"]
    # It stalls at a bulletin, so the kill lands mid-run however fast the machine is.
    stalling = (
        "import sys, time, agentlab.cli, agentlab.cli.triage as t\n"
        "mark = sys.argv.pop()\n"
        "t._say = lambda text: mark in text and (print(flush=True), time.sleep(300))\n"
        "agentlab.cli.main()"
    )
    for mark in ("T-0020 evidence", "page"):
        command = [sys.executable, "-c", stalling, "triage", *args, "killed", mark]
        with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE) as process:
            stalled = process.stdout.readline()
            process.kill()
        assert stalled, "it ended before the kill"
    with (tmp_path / "killed/pages.jsonl").open("r+b") as pages:
        pages.truncate(pages.seek(0, 2) - 30)  # as if the kill had come in the middle of a write
    resumed, whole = triage(agentlab, *args, "killed"), triage(agentlab, *args, "whole")
    assert 0 < resumed["report"]["seen_before"] < 1200
    assert resumed["alerts"] == whole["alerts"]
    assert contents(tmp_path / "killed") == contents(tmp_path / "whole")


def test_a_real_model_that_fails_escalates(agentlab, tmp_path):
    at = Mock({"down": lambda request: ""}).endpoint("down", faults.server_error())
    (tmp_path / "a.csv").write_text("alertname,severity\nQuiet,info")
    env = {"AGENTLAB_MODEL": at.model, "AGENTLAB_BASE_URL": at.base_url}
    results = triage(agentlab, "a.csv", "--out", "out", env=env)
    assert [one["decision"] for one in results["alerts"]] == ["paged"]
    assert "500" in results["notes"][0] and not results["report"]["simulated"]


def test_a_rejected_line_is_named_and_an_alert_cannot_steer_the_terminal(agentlab, tmp_path):
    (tmp_path / "a.jsonl").write_text(f"{DOWN}\n{{oops\n")
    run = agentlab("triage", "a.jsonl", "a.jsonl", "--out", "out")
    assert "2 read (1 seen before)" in run.stdout
    assert "Rejected a.jsonl, line 2" in run.stderr
    assert "page: Down [2J" in run.stderr


def test_no_trouble_with_evidence_or_the_lock_costs_a_page(agentlab, tmp_path):
    (tmp_path / "a.csv").write_text("alertname,severity,service,time\nDown,P1,db,2026-03-09 13:30")
    (tmp_path / "log").write_bytes(bytes(512) + b"2026-03-09 02:29:00 PM CET DB ERROR disk full\n")
    (tmp_path / "old.zip").write_bytes(b"PK\x03\x04")
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / folder.LOCK).write_text("damaged " * 200)
    evidence = ["--logs", "log", "--metrics", "missing", "--history", "old.zip"]
    results = triage(agentlab, "a.csv", "--out", "out", *evidence)
    tickets, pages, _ = contents(tmp_path / "out")
    assert (json.loads(tickets)["cause"], json.loads(pages)["ticket"]) == ("disk full", "T-0001")
    assert "without --metrics" in results["notes"][0] and "without --history" in results["notes"][1]


def test_files_that_it_did_not_write_are_kept(tmp_path):
    (tmp_path / "tickets.jsonl").write_text("mine")
    with pytest.raises(AgentlabError, match="Move that file"), folder.open_folder(tmp_path):
        pass
    (tmp_path / folder.STATE).write_text("damaged " * 200)
    with pytest.raises(AgentlabError, match="Move that file"), folder.open_folder(tmp_path):
        pass
    assert (tmp_path / "tickets.jsonl").read_text() == "mine"


def test_one_run_at_a_time(tmp_path, monkeypatch):
    monkeypatch.setattr(folder, "WAIT_FOR_LOCK", 0)
    with (
        folder.open_folder(tmp_path),
        pytest.raises(AgentlabError, match="Another run"),
        folder.open_folder(tmp_path),
    ):
        pass


def test_published_alertmanager_payloads(agentlab, shared_data):
    payloads = sorted((shared_data / "alertmanager").glob("*.json"))
    results = triage(agentlab, *payloads, "--out", "out")
    assert (len(results["alerts"]), results["rejected"], results["notes"]) == (4, [], [])
    assert results["alerts"][-1]["reason"] == "resolved"
