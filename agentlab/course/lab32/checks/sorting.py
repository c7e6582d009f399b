"""Exercises 1 to 3: which alerts deserve attention."""

import asyncio
import json
import math
from dataclasses import replace
from typing import Any

from agentlab.apps.triage.prompts import CLASSIFIER_PROMPT, describe
from agentlab.apps.triage.types import Alert, Incident, Ruling
from agentlab.checking import Case, Exercise
from agentlab.course.lab32.checks.samples import STEPS, some_alert
from agentlab.course.lab32.roles import CLASSIFIER
from agentlab.mock import Fault, Mock, faults

prefilter = Exercise("prefilter", cases=4, off_limits=STEPS)


def expect_reason(answer: Any, case: Case, labels: dict[str, str], reason: str | None) -> None:
    alert = some_alert(case, None, **labels)
    case.given(f"an alert with the labels {alert.labels}")
    case.expect(case.call(answer, alert), reason, "The reason to archive it, or None:")


@prefilter.criterion
def archives_noise(answer: Any, case: Case) -> None:
    """Archives heartbeats, other environments and maintenance, in any letter case."""
    spell: Any = [str.strip, str.upper, str.lower, str.title][case.number]
    for name in ("Watchdog", "DeadMansSwitch"):
        expect_reason(answer, case, {"alertname": spell(name)}, "heartbeat")
    for env in ("dev", "test", "staging"):
        expect_reason(answer, case, {"env": spell(env)}, "not production")
    expect_reason(answer, case, {"env": "prod", "maintenance": spell("true")}, "maintenance")


@prefilter.criterion
def gives_first_reason(answer: Any, case: Case) -> None:
    """Gives the first reason that fits."""
    labels = {"env": "dev", "maintenance": "true"}
    expect_reason(answer, case, labels, "not production")
    expect_reason(answer, case, labels | {"alertname": "Watchdog"}, "heartbeat")


@prefilter.criterion
def passes_the_rest(answer: Any, case: Case) -> None:
    """Passes on everything else, including near misses and alerts with labels absent."""
    label, values = [
        ("severity", ["warning", ""]),
        ("maintenance", ["false", "no", "untrue"]),
        ("env", ["prod", "prod-latest", "devices", "prod-eu"]),
        ("alertname", ["WatchdogMissing", "NoWatchdog"]),
    ][case.number]
    for value in values:
        expect_reason(answer, case, {label: value}, None)


@prefilter.criterion
def spares_critical(answer: Any, case: Case) -> None:
    """Never archives a critical alert."""
    severity = ["critical", "CRITICAL", "fatal", "P1"][case.number]
    for labels in ({"env": "staging"}, {"maintenance": "true"}, {"alertname": "Watchdog"}):
        expect_reason(answer, case, labels | {"severity": severity}, None)


grouping = Exercise("find_incident", off_limits=STEPS)


def scene(case: Case) -> tuple[Alert, int]:
    starts = 0 if case.number == 2 else case.rng.randrange(5_000, 80_000)
    return some_alert(case, starts), case.rng.choice([120, 300, 900])


def opened(alert: Alert, offset: float, number: int = 1, **changes: Any) -> Incident:
    return replace(Incident(f"T-{number}", alert.service, (alert.starts or 0) + offset), **changes)


def expect_found(
    answer: Any, case: Case, alert: Alert, known: list[Incident], window: int, due: Incident | None
) -> None:
    case.given(f"service={alert.service!r}, starts={alert.starts}, window={window}, {known}")
    case.expect(case.call(answer, alert, known, window), due, "The incident that it belongs to:")


@grouping.criterion
def joins_within_window(answer: Any, case: Case) -> None:
    """Finds the service's incident within the window, before or after, edges included."""
    alert, window = scene(case)
    for offset in (-case.rng.randrange(window), -window, window, 0):
        incident = opened(alert, offset, paged=case.number == 1)
        expect_found(answer, case, alert, [incident], window, incident)


@grouping.criterion
def keeps_apart(answer: Any, case: Case) -> None:
    """Joins no incident that is too far off, resolved, or on another service."""
    alert, window = scene(case)
    for known in (
        [],
        [opened(alert, -window - 1)],
        [opened(alert, window + 1)],
        [opened(alert, -5, resolved=True)],
        [opened(alert, -5, service="printing")],
    ):
        expect_found(answer, case, alert, known, window, None)


@grouping.criterion
def picks_nearest(answer: Any, case: Case) -> None:
    """Picks the nearest of those that fit."""
    alert, window = scene(case)
    nearest = opened(alert, case.rng.randint(-40, -10))
    known = [opened(alert, -90, 2), opened(alert, 70, 3), opened(alert, -1, 4, resolved=True)]
    known.insert(case.number, nearest)
    expect_found(answer, case, alert, known, window, nearest)
    tied = [opened(alert, -30), opened(alert, 30, 2)]
    case.given(f"starts={alert.starts}, and two incidents that are equally near: {tied}")
    case.require(case.call(answer, alert, tied, window) in tied, "Return either of the two.")


@grouping.criterion
def never_guesses(answer: Any, case: Case) -> None:
    """Groups nothing that lacks a service or a time."""
    alert = [some_alert(case, 60, service=""), some_alert(case), some_alert(case, 60)][case.number]
    incident = opened(alert, 0, started=None) if case.number == 2 else opened(alert, 0)
    expect_found(answer, case, alert, [incident], 300, None)


classifier = Exercise("classify", cases=2, off_limits=STEPS)


def expect_action(
    answer: Any, case: Case, alert: Alert, reply: str | Fault, action: str
) -> tuple[Ruling, Mock]:
    mock = Mock({CLASSIFIER: lambda request: str(reply)}, clock=case.clock, fuse=case.fuse)
    model = mock.model(CLASSIFIER) if isinstance(reply, str) else mock.model(CLASSIFIER, reply)
    said = f"replies {reply!r}" if isinstance(reply, str) else "raises ModelError"
    case.given(f"a {alert.severity} alert, and a model that {said}")
    ruling = case.clock.run(case.acall(answer, model, alert))
    case.expect_type(ruling, Ruling)
    case.expect(ruling.action, action, "The action:")
    case.expect(len(mock.calls), 1, "The number of model calls:")
    return ruling, mock


def says(action: object, confidence: object, reason: str = "It looks so.") -> str:
    return json.dumps({"action": action, "confidence": confidence, "reason": reason})


@classifier.criterion
def follows_the_model(answer: Any, case: Case) -> None:
    """Asks once about the alert, and passes on a usable action and its reason."""
    for action, confidence in (("page", 0.4), ("analyse", 1), ("archive", 0.8), ("analyse", 0)):
        alert, reason = some_alert(case), f"It matches pattern {case.rng.randint(1, 99)}."
        reply = ["{}", "Here you are:\n```json\n{}\n```"][case.number]
        reply = reply.format(says(action, confidence, reason))
        ruling, mock = expect_action(answer, case, alert, reply, action)
        case.expect(ruling.reason, reason, "The model's reason should be passed on.")
        sent = [(message.role, message.content) for message in mock.calls[0].request.messages]
        case.require(("system", CLASSIFIER_PROMPT) in sent, "Send system=CLASSIFIER_PROMPT.")
        case.require(describe(alert) in sent[-1][1], "The prompt should be describe(alert).")
    expect_action(answer, case, some_alert(case), '{"action":"archive","confidence":1}', "archive")


@classifier.criterion
def does_not_block(answer: Any, case: Case) -> None:
    """Lets other tasks run while it waits for the model."""
    mock = Mock({CLASSIFIER: lambda request: says("page", 1)}, clock=case.clock, fuse=case.fuse)
    case.given("another task that is ready to run")

    async def beside_another() -> bool:
        turn = asyncio.Event()
        asyncio.get_running_loop().call_soon(turn.set)
        await case.acall(answer, mock.model(CLASSIFIER), some_alert(case))
        return turn.is_set()

    advice = "No other task got a turn. Use `await model.aask`, since `model.ask` blocks."
    case.require(case.clock.run(beside_another()), advice)


@classifier.criterion
def doubts_archive(answer: Any, case: Case) -> None:
    """Analyses when the model would archive with too little confidence."""
    confidence = [0.79, case.rng.randint(1, 7) / 10][case.number]
    expect_action(answer, case, some_alert(case), says("archive", confidence), "analyse")


@classifier.criterion
def protects_critical(answer: Any, case: Case) -> None:
    """Never archives a critical alert, and otherwise follows the model on it."""
    alert = some_alert(case, severity=["critical", "fatal"][case.number])
    for said, action in (("archive", "analyse"), ("page", "page"), ("analyse", "analyse")):
        expect_action(answer, case, alert, says(said, 0.99), action)


@classifier.criterion
def pages_on_error(answer: Any, case: Case) -> None:
    """Pages when the model call fails."""
    fault = [faults.server_error(), faults.rate_limited()][case.number]
    expect_action(answer, case, some_alert(case), fault, "page")


@classifier.criterion
def pages_on_nonsense(answer: Any, case: Case) -> None:
    """Pages when the reply is not usable."""
    replies = [
        ["I would archive this.", says("ignore", 0.9), says("archive", 90), '{"confidence": 1}'],
        [says("archive", 0.9)[:-9], says("archive", "high"), '{"action": "analyse"}'],
    ]
    odd = [
        [says("archive", 1.5), says("analyse", -0.5), says("Archive", 0.9)],
        [says("archive", math.nan), says(["archive"], 0.9)],
    ]
    for reply in replies[case.number] + odd[case.number]:
        expect_action(answer, case, some_alert(case), reply, "page")
