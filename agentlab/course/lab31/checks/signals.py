"""Exercise 3: signal handlers, installed in a real process that is then signalled."""

from signal import SIGINT, SIGTERM, Signals
from typing import Any

from agentlab.checking import Case, Exercise
from agentlab.core import AgentlabError
from agentlab.course.lab31.parts.process import WorkerProcess

shutdown = Exercise("stop_signal", cases=1, seconds=60)
LAST_LINE = "The last line of the worker's log is wrong."


def expect_ending(answer: Any, case: Case, *signals: Signals) -> None:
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
        message = f"The worker should finish its current letter, and then stop. {LAST_LINE}"
        case.expect(worker.log[-1], f"done letter {reached}", message)
        case.expect(status, 0, "The exit status of a clean stop is 0.")
    else:
        message = f"A second signal, of either kind, should raise SystemExit. {LAST_LINE}"
        case.expect(worker.log[-1], f"abandoned letter {reached}", message)
        case.expect(status, 1, "The exit status should be 1, since a job was abandoned.")


@shutdown.criterion
def drains_on_sigterm(answer: Any, case: Case) -> None:
    """After SIGTERM, the worker finishes its job, takes no other, and exits with 0."""
    expect_ending(answer, case, SIGTERM)


@shutdown.criterion
def drains_on_sigint(answer: Any, case: Case) -> None:
    """SIGINT has the same effect."""
    expect_ending(answer, case, SIGINT)


@shutdown.criterion(
    first=[SIGTERM, SIGINT, SIGTERM, SIGINT], second=[SIGTERM, SIGINT, SIGINT, SIGTERM]
)
def quits_on_a_second_signal(answer: Any, case: Case, first: Signals, second: Signals) -> None:
    """A second signal, of either kind, ends the worker immediately with status 1."""
    expect_ending(answer, case, first, second)
