"""Lab 24 on real n8n. Run `agentlab setup n8n install`, then `pytest -m on_demand` on this file."""

import json

import psutil
import pytest

from agentlab import servers
from agentlab.checking import judge
from agentlab.course import catalog
from agentlab.course.lab24 import checks as lab24
from agentlab.course.lab24.parts.dry_run import dry_run
from agentlab.course.lab24.parts.real_n8n import RealN8n
from agentlab.course.lab24.parts.workflows import AGENT, MODEL_NAME, TRIGGER, Link, assemble, node
from agentlab.mock import Mock
from agentlab.workshop.authoring.samples import samples
from tests.labs.material import answer_in

pytestmark = pytest.mark.on_demand
LAB = lab24.LAB


@pytest.fixture(autouse=True)
def site():
    return servers.installed("n8n") or pytest.skip("run: agentlab setup n8n install")


def solution(exercise_id):
    return answer_in(catalog.solution_notebook(LAB), LAB, LAB.exercise(exercise_id))


def verdicts(monkeypatch, engine):
    """How every answer does on every criterion, when `engine` runs the workflows."""
    answers = [(s.exercise_id, s.name, s.answer) for s in samples("24")]
    answers += [(e.id, f"the solution of {e.id}", solution(e.id)) for e in LAB.exercises]
    found = {}
    for exercise_id, name, answer in answers:
        monkeypatch.setattr(
            lab24, "dry_run", lambda w, item, m, name=name: engine(name, w, item, m)
        )
        verdict = judge(LAB.exercise(exercise_id), answer)
        found[name] = {outcome.id: outcome.status for outcome in verdict.criteria}
    return found


def what_the_lab_says():
    """The whole desk; a refund that is null; and the tutorial's agent, once it can be imported."""
    desk = solution("add_branch")(solution("help_desk")(), 50)
    agent = node("Agent", AGENT, agent="reActAgent", model="gpt-4", tools=["calculator"])
    tutorial = assemble("Desk", [node("Enquiry", TRIGGER), agent], [Link("Enquiry", "Agent")])
    return [
        (desk, {"refund": 0, "message": "What does order 1004 cost?"}),
        (desk, {"refund": None, "message": "Hello"}),
        (tutorial, {"chatInput": "Hello"}),
    ]


def in_brief(run):
    return bool(run.refused), bool(run.error), run.items, run.calls


def test_the_checks_give_the_same_verdicts_on_real_n8n(monkeypatch):
    dry, refused, owners = {}, {}, {}

    def record(name, workflow, item, model):
        run, job = dry_run(workflow, item, model), json.dumps([workflow, item])
        if run.refused:  # each costs a process, so an answer's first stands for its others
            refused.setdefault(name, job)
        else:
            dry[job], owners[job] = run, name
        return run

    expected = verdicts(monkeypatch, record)
    with RealN8n(Mock(LAB.roles).endpoint(MODEL_NAME)) as n8n:
        *runs, whole, null, modelless = n8n.run([*map(json.loads, dry), *what_the_lab_says()])
        real = dict(zip(dry, runs, strict=True))
        refusals = {name: n8n.run([json.loads(job)])[0] for name, job in refused.items()}
    print(f"{len(expected)} answers, {len(real)} executions, {len(refusals)} refused imports")

    assert whole.reply == "Order 1004 (12 salvia) comes to 165."
    assert "Agent" in null.items
    assert "Chat Model" in modelless.error
    assert refusals
    for name, run in refusals.items():
        assert "structure is invalid" in run.refused or "NOT NULL" in run.refused, (name, run)
    differing = [
        f"{owners[job]}\n  dry:  {dry[job]}\n  real: {real[job]}"
        for job in dry
        if in_brief(dry[job]) != in_brief(real[job])
    ]
    assert not differing, "\n".join(differing)

    def replay(name, workflow, item, model):
        return real.get(json.dumps([workflow, item])) or refusals[name]

    assert verdicts(monkeypatch, replay) == expected


def test_the_editor_starts_on_loopback_alone_and_stops(agentlab):
    if servers.find("n8n"):
        pytest.skip("your own n8n is running, and this would stop it")
    try:
        started = agentlab("setup", "n8n", "start")
        server = servers.find("n8n")
        assert server, started
        main = psutil.Process(server.pid)
        family = [main, *main.children(recursive=True)]
        sockets = [socket for process in family for socket in process.net_connections()]
        assert {end.ip for s in sockets for end in (s.laddr, s.raddr) if end} == {"127.0.0.1"}
    finally:
        agentlab("setup", "n8n", "stop")
    assert servers.find("n8n") is None
    assert not [p for p in family if p.is_running() and p.status() != psutil.STATUS_ZOMBIE]
