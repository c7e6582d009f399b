"""The check of the batching exercise."""

from typing import Any

from agentlab.checking import Case, Exercise
from agentlab.course.lab27.parts.batch_service import HOUR, BatchService, QuoteJob

run_jobs = Exercise("run_jobs")


class JobsOnTrial:
    """Runs the answer on new jobs, and keeps what was sent where."""

    def __init__(self, answer: Any, case: Case, patient: int, urgent: int, lost: int = 0) -> None:
        self.case, self.window = case, case.rng.choice([6, 12, 48]) * HOUR
        waits = [self.window * (1 + n % 2) for n in range(patient)]
        waits += [[self.window - 1, 60][n % 2] for n in range(urgent)]
        case.rng.shuffle(waits)
        counts = case.rng.sample(range(10, 999), len(waits))
        self.jobs = [QuoteJob(f"job-{n + 1}", f"{counts[n]} menus", w) for n, w in enumerate(waits)]
        self.patient = [job for job in self.jobs if job.can_wait >= self.window]
        self.urgent = [job for job in self.jobs if job not in self.patient]
        self.lost = case.rng.sample(self.patient, lost)
        self.asked_at: list[tuple[str, float]] = []
        loses = tuple(job.id for job in self.lost)
        self.service = BatchService(self.quote, case.clock, self.window, 2 + case.number, loses)
        lines = [f"window={self.window}, max_size={self.service.max_size}"]
        lines += [f"{job}{'  # the batch loses it' * (job in self.lost)}" for job in self.jobs]
        case.given("\n".join(lines))
        self.result = case.call(answer, list(self.jobs), self.ask_now, self.service)
        case.expect_type(self.result, dict)

    @staticmethod
    def quote(order: str) -> str:
        return f"A quote for {order}"

    def ask_now(self, order: str) -> str:
        self.case.expect_type(order, str, "What `ask_now` was given")
        self.case.fuse.count()
        self.asked_at.append((order, self.case.clock.now()))
        return self.quote(order)

    def expect_quotes(self, message: str) -> None:
        self.case.expect(self.result, {job.id: self.quote(job.order) for job in self.jobs}, message)

    def expect_asked_now(self, jobs: list[QuoteJob], message: str) -> None:
        asked = sorted(order for order, _ in self.asked_at)
        self.case.expect(asked, sorted(job.order for job in jobs), message)


@run_jobs.criterion
def matches_by_id(answer: Any, case: Case) -> None:
    """Gives every job its own quote, in whatever order the results come."""
    trial = JobsOnTrial(answer, case, *[(5, 1), (0, 2), (8, 0)][case.number])
    trial.expect_quotes("Each job needs the quote for its own order. Match results by id.")


@run_jobs.criterion
def batches_the_patient(answer: Any, case: Case) -> None:
    """Batches exactly the jobs that can wait, in as few batches as will hold them."""
    trial = JobsOnTrial(answer, case, 6, 2)
    batches = [orders for _, orders in trial.service.submitted.values()]
    case.expect(
        sorted(id_ for batch in batches for id_ in batch),
        sorted(job.id for job in trial.patient),
        "Batch a job once if its `can_wait` is at least `service.window`.",
    )
    trial.expect_asked_now(trial.urgent, "`ask_now` should get each urgent order, once.")
    case.expect(len(batches), -(-6 // trial.service.max_size), "The number of batches is off.")


@run_jobs.criterion
def keeps_nobody_waiting(answer: Any, case: Case) -> None:
    """Answers urgent jobs before any wait, and waits for all the batches together."""
    trial = JobsOnTrial(answer, case, 5, 2)
    hours = [when / HOUR for _, when in trial.asked_at]
    case.expect(hours, [0, 0], "The hours that each urgent job waited. Ask before you `collect`.")
    message = "The hours that it all took. Submit every batch before you collect the first."
    case.expect(case.clock.now() / HOUR, trial.window / HOUR, message)


@run_jobs.criterion
def makes_up_losses(answer: Any, case: Case) -> None:
    """Asks again for a job that a batch lost, and for no other."""
    trial = JobsOnTrial(answer, case, 4, 1, lost=1 + case.number)
    trial.expect_quotes("A job that is missing from its batch's results still needs a quote.")
    trial.expect_asked_now(trial.urgent + trial.lost, "`ask_now` is for urgent and lost orders.")
