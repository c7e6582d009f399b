"""Exercises 1 to 3: which alerts deserve attention."""

import asyncio
import json
import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from agentlab.apps.triage.prompts import CLASSIFIER_PROMPT, describe
from agentlab.apps.triage.types import Alert, Incident, Ruling
from agentlab.checking import Case, Exercise
from agentlab.course.lab32.checks.samples import STEPS, some_alert
from agentlab.course.lab32.roles import CLASSIFIER
from agentlab.mock import Fault, Mock, faults

prefilter = Exercise("prefilter", cases=1, off_limits=STEPS)


def expect_reason(answer: Any, case: Case, labels: dict[str, str], reason: str | None) -> None:
    alert = some_alert(case, None, **labels)
    case.given(f"an alert with the labels {alert.labels}")
    why = "This is the first rule that fits." if reason else "No rule fits. Compare whole values."
    if alert.is_critical:
        why = "`alert.is_critical` is true, so no rule may archive this alert."
    case.expect(case.call(answer, alert), reason, why)


@prefilter.criterion(spell=[str, str.upper, str.lower, str.title])
def archives_noise(answer: Any, case: Case, spell: Callable[[str], str]) -> None:
    """Archives heartbeats, other environments and maintenance, in any letter case."""
    for name in ("Watchdog", "DeadMansSwitch"):
        expect_reason(answer, case, {"alertname": spell(name)}, "heartbeat")
    for env in ("dev", "test", "staging"):
        expect_reason(answer, case, {"env": spell(env)}, "not production")
    expect_reason(answer, case, {"env": "prod", "maintenance": spell("true")}, "maintenance")


@prefilter.criterion
def gives_first_reason(answer: Any, case: Case) -> None:
    """Gives the first reason that fits."""
    heartbeat, dev, maintenance = {"alertname": "Watchdog"}, {"env": "dev"}, {"maintenance": "true"}
    expect_reason(answer, case, dev | maintenance, "not production")
    for labels in (dev, maintenance, dev | maintenance):
        expect_reason(answer, case, labels | heartbeat, "heartbeat")


@prefilter.criterion(
    label=["severity", "maintenance", "env", "alertname", "team"],
    values=[
        ["warning", ""],
        ["false", "no", "untrue", "yes", "1", "t", "true-until-may"],
        ["prod", "prod-latest", "devices", "prod-eu", "live", "prod-test", "stag"],
        ["WatchdogMissing", "NoWatchdog", "Switch", ""],
        ["test", "true", "Watchdog"],
    ],
)
def passes_the_rest(answer: Any, case: Case, label: str, values: list[str]) -> None:
    """Passes on everything else, including similar values and alerts with missing labels."""
    for value in values:
        expect_reason(answer, case, {label: value}, None)


@prefilter.criterion(severity=["critical", "CRITICAL", "fatal", "P1", "Sev-1", "emergency"])
def spares_critical(answer: Any, case: Case, severity: str) -> None:
    """Never archives a critical alert."""
    for labels in ({"env": "staging"}, {"maintenance": "true"}, {"alertname": "Watchdog"}):
        expect_reason(answer, case, labels | {"severity": severity}, None)


grouping = Exercise("find_incident", off_limits=STEPS)


def alert_and_window(case: Case) -> tuple[Alert, int]:
    starts = case.rng.randrange(5_000, 80_000) * case.pick(1, 1, 0)
    return some_alert(case, starts), case.rng.choice([120, 300, 900])


def opened(alert: Alert, offset: float, number: int = 1, **changes: Any) -> Incident:
    return replace(Incident(f"T-{number}", alert.service, (alert.starts or 0) + offset), **changes)


def expect_found(
    answer: Any, case: Case, alert: Alert, known: list[Incident], window: int, fit: Incident | None
) -> None:
    heading = f"service={alert.service!r}, starts={alert.starts}, window={window}, incidents:"
    case.given("\n".join([heading, *(map(repr, known) if known else ["[]"])]))
    why = "Return the nearest incident that fits." if fit else "No incident fits this alert."
    case.expect(case.call(answer, alert, known, window), fit, why)


@grouping.criterion
def joins_within_window(answer: Any, case: Case) -> None:
    """Finds the service's incident within the window, before or after, including the limits."""
    alert, window = alert_and_window(case)
    for offset in (-case.rng.randrange(window), -window, window, 0):
        incident = opened(alert, offset, paged=case.pick(False, True))
        expect_found(answer, case, alert, [incident], window, incident)


@grouping.criterion
def keeps_apart(answer: Any, case: Case) -> None:
    """Joins no incident that is outside the window, resolved, or on another service."""
    alert, window = alert_and_window(case)
    similar = case.pick(f"{alert.service}-eu", alert.service[1:], alert.service.upper())
    for known in (
        [],
        [opened(alert, -window - 0.5)],
        [opened(alert, window + 0.5)],
        [opened(alert, -5, resolved=True)],
        [opened(alert, -5, service="printing")],
        [opened(alert, -5, service=similar)],
    ):
        expect_found(answer, case, alert, known, window, None)
    expect_found(answer, case, alert, [opened(alert, -5)], 0, None)


@grouping.criterion(offset=[-25, 30, -15, 0], position=[0, 1, 5, 0])
def picks_nearest(answer: Any, case: Case, offset: int, position: int) -> None:
    """Picks the nearest of the incidents that fit."""
    alert, window = alert_and_window(case)
    known = [opened(alert, -90, 2), opened(alert, 0, 3, started=None), opened(alert, 70, 4)]
    known += [opened(alert, -1, 5, resolved=True), opened(alert, 2, 6, service="printing")]
    known.insert(position, nearest := opened(alert, offset))
    expect_found(answer, case, alert, known, window, nearest)
    tied = [opened(alert, -30), opened(alert, 30, 2)]
    case.given(f"starts={alert.starts}, and two incidents that are equally near: {tied}")
    case.require(case.call(answer, alert, list(tied), window) in tied, "Return either of the two.")


@grouping.criterion(
    service=["", "mail", "mail", "mail"], starts=[60, None, 60, None], started=[60, 0, None, None]
)
def never_guesses(
    answer: Any, case: Case, service: str, starts: int | None, started: int | None
) -> None:
    """Groups nothing that has no service or no time."""
    alert = some_alert(case, starts, service=service)
    expect_found(answer, case, alert, [Incident("T-1", service, started)], 300, None)


classifier = Exercise("classify", cases=2, off_limits=STEPS)
USABLE = "This reply is usable. Keep its action, unless that is archive and archiving is not safe."


def expect_action(
    answer: Any, case: Case, alert: Alert, reply: str | Fault, action: str, why: str = USABLE
) -> tuple[Ruling, Mock]:
    mock = Mock({CLASSIFIER: lambda request: str(reply)}, clock=case.clock, fuse=case.fuse)
    model = mock.model(CLASSIFIER) if isinstance(reply, str) else mock.model(CLASSIFIER, reply)
    said = f"replies {reply!r}" if isinstance(reply, str) else "raises ModelError"
    case.given(f"a {alert.severity} alert, and a model that {said}")
    ruling = case.clock.run(case.acall(answer, model, alert))
    case.expect_type(ruling, Ruling)
    case.expect(ruling.action, action, why)
    case.expect(len(mock.calls), 1, "The model should be called exactly once.")
    return ruling, mock


def says(action: object, confidence: object, reason: str = "It looks harmless.") -> str:
    return json.dumps({"action": action, "confidence": confidence, "reason": reason})


@classifier.criterion
def follows_the_model(answer: Any, case: Case) -> None:
    """Asks once about the alert, and passes on a usable action and its reason."""
    for action, confidence in (("page", 0.4), ("analyse", 1), ("archive", 0.8), ("analyse", 0)):
        alert, reason = some_alert(case), f"It matches pattern {case.rng.randint(1, 99)}."
        reply = case.pick("{}", "Here you are:\n```json\n{}\n```")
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

    advice = "No other task could run. Use `await model.aask`, since `model.ask` blocks."
    case.require(case.clock.run(beside_another()), advice)


@classifier.criterion(confidence=[0.799, 0.4, 0])
def doubts_archive(answer: Any, case: Case, confidence: float) -> None:
    """Analyses when the model would archive with too little confidence."""
    expect_action(answer, case, some_alert(case), says("archive", confidence), "analyse")


@classifier.criterion(severity=["critical", "fatal", "P1"], confidence=[0.99, 0.5, 1])
def protects_critical(answer: Any, case: Case, severity: str, confidence: float) -> None:
    """Never archives a critical alert, and otherwise follows the model on it."""
    alert = some_alert(case, severity=severity)
    for said, action in (("archive", "analyse"), ("page", "page"), ("analyse", "analyse")):
        expect_action(answer, case, alert, says(said, confidence), action)


def expect_page_with_a_reason(answer: Any, case: Case, reply: str | Fault) -> None:
    why = "Page unless a reply has a valid `action`, and a number from 0 to 1 as `confidence`."
    reason = expect_action(answer, case, some_alert(case), reply, "page", why)[0].reason
    case.require(bool(reason), "Give a reason, so that the engineer knows why they were paged.")


@classifier.criterion
def pages_on_error(answer: Any, case: Case) -> None:
    """Pages when the model call fails."""
    expect_page_with_a_reason(answer, case, case.pick(faults.server_error, faults.rate_limited)())


@classifier.criterion(
    reply=[
        *["I would archive this.", says("archive", 0.9)[:-9]],
        *['{"confidence": 1}', '{"action": "analyse"}'],
        *(
            says(action, 0.9)
            for action in ("ignore", "Archive", "archive ", "analyze", ["archive"])
        ),
        *(says("archive", value) for value in (90, 1.5, "high", "0.9", None, math.nan)),
        says("analyse", -0.5),
    ]
)
def pages_on_nonsense(answer: Any, case: Case, reply: str) -> None:
    """Pages when the reply is not usable."""
    expect_page_with_a_reason(answer, case, reply)
