"""Exercise 3: signal handlers, installed in a real process that is then signalled."""

import signal
from typing import Any

from agentlab.checking import Case, Exercise
from agentlab.core import AgentlabError
from agentlab.course.lab31.parts.process import WorkerProcess

shutdown = Exercise("stop_signal", cases=1, seconds=60)


def expect_ending(answer: Any, case: Case, *signals: signal.Signals) -> None:
    jobs = [f"letter {number}" for number in range(1, 6)]
    reached = case.rng.randint(2, 4)
    sent = " and then ".join(number.name for number in signals)
    case.given(f"a real worker process with five letters gets {sent} during letter {reached}")
    try:
        with WorkerProcess(jobs, stop_signal=answer) as worker:
            worker.run(until=f"started letter {reached}")
            case.require(worker.is_running, "The worker stopped before any signal was sent.")
            for number in signals:
                worker.send(number)
            worker.run()
            status = worker.exit_status
    except AgentlabError as error:
        case.fail(str(error))
    if len(signals) == 1:
        message = "The worker's last event should be the end of the letter in hand."
        case.expect(worker.log[-1], f"done letter {reached}", message)
        case.expect(status, 0, "The exit status of a clean stop is 0.")
    else:
        message = "After a second signal the worker should do no more."
        case.expect(worker.log[-1], f"started letter {reached}", message)
        case.expect(status, 1, "The exit status should say that work was abandoned.")


@shutdown.criterion
def drains_on_sigterm(answer: Any, case: Case) -> None:
    """After SIGTERM, the worker finishes its job, takes no other, and exits with 0."""
    expect_ending(answer, case, signal.SIGTERM)


@shutdown.criterion
def drains_on_sigint(answer: Any, case: Case) -> None:
    """SIGINT does the same."""
    expect_ending(answer, case, signal.SIGINT)


@shutdown.criterion
def quits_on_a_second_signal(answer: Any, case: Case) -> None:
    """A second signal, of either kind, ends the worker at once with status 1."""
    expect_ending(answer, case, *case.rng.sample([signal.SIGTERM, signal.SIGINT], 2))
