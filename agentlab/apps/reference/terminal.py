"""The reference build at a terminal: show the draft, get an answer, and say how it ended."""

import sys
from collections.abc import Callable
from contextlib import suppress

from agentlab.apps.reference.coordinator import Stage, coordinating, trace_file
from agentlab.apps.reference.fleet import REGISTER, Cast
from agentlab.apps.reference.journal import read_spans
from agentlab.apps.review.report import Item, wrap
from agentlab.apps.review.session import Session
from agentlab.builds.types import Contract, Policy
from agentlab.core import AgentlabError

FILED, DECLINED, WAITING, INTERRUPTED = 0, 1, 3, 130  # exit statuses


def review_at_terminal(
    contract: Contract,
    policy: Policy,
    cast: Cast,
    session: Session,
    show: Callable[[list[Item]], object],
    yes: bool,
    again: str,
) -> int:
    """Return the exit status. `show` prints the report, and `again` is the command to resume."""
    try:
        with coordinating(contract, policy, cast, session, _say) as coordinator:
            stage = coordinator.advance()
            show([Item(**fields) for fields in stage.draft["items"]])
            _present(stage)
            if stage.question and (answer := yes or _ask()) is not None:
                stage = coordinator.advance({stage.question: answer})
    except AgentlabError as error:
        raise AgentlabError(f"{error}\nFinished steps are saved. To continue: {again}") from None
    except KeyboardInterrupt:
        _say(f"\nInterrupted. Finished steps are saved. To continue: {again}")
        return INTERRUPTED
    if spans := read_spans(trace_file(session)):
        size = f"{len(spans)} spans from {len({span.service for span in spans})} processes"
        _say(f"Trace {spans[0].trace_id}: {size}, in {trace_file(session)}")
    if stage.question:
        _say(f"Not filed yet: the approval is waiting. To give it: {again} --yes")
        return WAITING
    if stage.filing is None:
        _say("Declined, so nothing was filed. To review the contract again, give a new --session.")
        return DECLINED
    _say(f"Filed as number {stage.filing} in {session.checkpoints.with_name(REGISTER)}")
    return FILED


def _present(stage: Stage) -> None:
    _say("\n" + wrap("Note:    ", stage.draft["note"]))
    for check in stage.draft["checks"]:
        label = "Passed:  " if check["passed"] else "FAILED:  "
        _say(wrap(label, f"the check of the {check['name']}. {check['reason']}"))


def _ask() -> bool | None:
    """None if nobody is there, or they would rather answer later."""
    if not (sys.stdin and sys.stdin.isatty() and sys.stderr.isatty()):
        return None
    answers = {"y": True, "yes": True, "n": False, "no": False, "l": None, "later": None}
    with suppress(EOFError):
        while True:
            print("File this report? [yes/no/later] ", end="", file=sys.stderr, flush=True)
            if (word := input().strip().lower()) in answers:
                return answers[word]
    return None


def _say(news: str) -> None:
    print(news, file=sys.stderr, flush=True)
