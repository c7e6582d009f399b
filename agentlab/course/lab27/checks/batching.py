"""The check of the batching exercise."""

from typing import Any

from agentlab.checking import Case, Exercise
from agentlab.course.lab27.parts.batch_service import HOUR, BatchService, QuoteJob

run_jobs = Exercise("run_jobs")


def quote_for(order: str) -> str:
    return f"A quote for {order}"


class JobRun:
    """Runs the answer on new jobs. With `copies`, that many jobs share each order's text."""

    def __init__(
        self, answer: Any, case: Case, patient: int, urgent: int, lost: int = 0, copies: int = 1
    ) -> None:
        self.case, self.window = case, case.pick(6, 48, 12) * HOUR
        waits = [self.window * (1 + n % 2) for n in range(patient)]
        waits += [[self.window - 1, 60][n % 2] for n in range(urgent)]
        counts = case.rng.sample(range(10, 999), len(waits))
        rows = [(f"{counts[n // copies]} menus", wait) for n, wait in enumerate(waits)]
        case.rng.shuffle(rows)
        self.jobs = [QuoteJob(f"job-{n}", *row) for n, row in enumerate(rows, 1)]
        self.patient = [job for job in self.jobs if job.can_wait >= self.window]
        self.urgent = [job for job in self.jobs if job not in self.patient]
        self.lost = case.rng.sample(self.patient, lost)
        loses = tuple(job.id for job in self.lost)
        self.service = BatchService(quote_for, case.clock, self.window, case.pick(2, 3, 4), loses)
        self.ask_now, self.hours_waited = case.spy("ask_now", self._quote_now), list[float]()
        lines = [f"window={self.window}, max_size={self.service.max_size}"]
        lines += [f"{job}{'  # the batch loses it' * (job in self.lost)}" for job in self.jobs]
        case.given("\n".join(lines))
        self.result = case.call(answer, list(self.jobs), self.ask_now, self.service)
        case.expect_type(self.result, dict)

    def _quote_now(self, order: str) -> str:
        self.case.expect_type(order, str, "The argument of `ask_now`")
        self.hours_waited.append(self.case.clock.now() / HOUR)
        return quote_for(order)

    def expect_quotes(self, message: str) -> None:
        self.case.expect(self.result, {job.id: quote_for(job.order) for job in self.jobs}, message)

    def expect_asked_now(self, jobs: list[QuoteJob], message: str) -> None:
        self.case.expect(sorted(self.ask_now.received), sorted(job.order for job in jobs), message)


@run_jobs.criterion(patient=[5, 0, 8, 4, 0], urgent=[1, 2, 0, 2, 0], copies=[1, 1, 1, 2, 1])
def matches_by_id(answer: Any, case: Case, patient: int, urgent: int, copies: int) -> None:
    """Gives every job its own quote, in whatever order the results come."""
    run = JobRun(answer, case, patient, urgent, copies=copies)
    run.expect_quotes("Each job needs the quote for its own order. Match results by id.")


@run_jobs.criterion
def batches_the_patient(answer: Any, case: Case) -> None:
    """Batches exactly the jobs that can wait, in as few batches as possible."""
    run = JobRun(answer, case, 6, 2)
    batches = [orders for _, orders in run.service.submitted.values()]
    case.expect(
        sorted(id_ for batch in batches for id_ in batch),
        sorted(job.id for job in run.patient),
        "Batch a job once if its `can_wait` is at least `service.window`.",
    )
    run.expect_asked_now(run.urgent, "`ask_now` should get each urgent order once, and no other.")
    case.expect(len(batches), -(-6 // run.service.max_size), "It submitted too many batches.")


@run_jobs.criterion
def keeps_nobody_waiting(answer: Any, case: Case) -> None:
    """Answers urgent jobs before any wait, and waits for all the batches together."""
    run = JobRun(answer, case, 5, 2)
    message = "Answer the urgent jobs before you `collect`. These are the hours that each waited."
    case.expect(run.hours_waited, [0, 0], message)
    message = "Submit every batch before you collect the first. These are the hours that it took."
    case.expect(case.clock.now() / HOUR, run.window / HOUR, message)


@run_jobs.criterion(lost=[1, 2, 3, 4])
def makes_up_losses(answer: Any, case: Case, lost: int) -> None:
    """Asks again for each job that a batch lost, and for no other."""
    run = JobRun(answer, case, 4, 1, lost)
    run.expect_quotes("A job that is missing from its batch's results still needs a quote.")
    run.expect_asked_now(run.urgent + run.lost, "Use `ask_now` only for urgent and lost orders.")
