"""Lab 06's check of saving and resuming."""

import operator
from contextlib import suppress
from copy import deepcopy
from dataclasses import replace
from typing import Any

from agentlab.checking import Case, Exercise
from agentlab.course.lab06.parts.sessions import Checkpoint
from agentlab.course.shared.contracts.flow import Flow, State, Update
from agentlab.course.shared.ticket_service import Crash
from agentlab.graph import END, START, StepLimitError

resuming = Exercise(
    "run_session", off_limits=("agentlab.course.lab06.parts.sessions.run_session", "agentlab.graph")
)


class CrashingFlow:
    """A flow (plan, work on each item, report) that can crash in any step, and its store."""

    def __init__(self, answer: Any, case: Case) -> None:
        self.answer, self.case = answer, case
        self.size, self.session = case.rng.randint(2, 4), f"job-{case.rng.randrange(10**6)}"
        self.steps = ["plan", *(f"work {n}" for n in range(1, self.size + 1)), "report"]
        self.given: State = {"size": self.size, "done": []}
        self.last = {"size": self.size, "cursor": self.size, "done": self.steps}
        self.ran: list[str] = []
        self.dies_in: str | None = None
        self.error: type[BaseException] = Crash
        self.saved: dict[str, Checkpoint] = {}
        self.left: dict[str, Checkpoint] = {}  # what was saved at the moment of the crash
        case.trace.clear()  # an earlier flow's steps do not belong in this one's failure
        self.describe("nothing goes wrong")

    def describe(self, what: str) -> None:
        self.case.given(f"the steps are {', '.join(self.steps)}; {what}")

    def load(self, session: str) -> Checkpoint | None:
        saved = deepcopy(self.saved.get(session))
        # A name that is read from a disk is equal to END, but is never the same object.
        return saved and replace(saved, due=str(saved.due).encode().decode())

    def save(self, session: str, checkpoint: Checkpoint) -> None:
        self.case.fuse.count()
        self.case.expect_type(checkpoint, Checkpoint, "What store.save was given")
        self.case.trace.add("save", "saved", content=f"due={checkpoint.due!r}")
        self.saved[session] = deepcopy(checkpoint)

    def flow(self) -> Flow:
        def step(name: str, **update: object) -> Update:
            self.case.fuse.count()
            self.ran.append(name)
            dies = name == self.dies_in
            self.case.trace.add(
                "node", name, content=f"raises {self.error.__name__}" if dies else "ran"
            )
            if dies:
                self.dies_in, self.left = None, deepcopy(self.saved)
                raise self.error
            return {"done": [name], **update}

        def any_left(state: State) -> str:
            return "work" if state["cursor"] < state["size"] else "report"

        first: Any = self.case.pick("plan", lambda state: "plan")
        return Flow(
            {
                "plan": lambda state: step("plan", cursor=0),
                "work": lambda s: step(f"work {s['cursor'] + 1}", cursor=s["cursor"] + 1),
                "report": lambda state: step("report"),
            },
            {START: first, "plan": any_left, "work": any_left, "report": END},
            {"done": operator.add},
        )

    def run(self, **options: int) -> Any:
        given = deepcopy(self.given)
        return self.case.call(self.answer, self.flow(), given, self, self.session, **options)

    def die_in(self, step: str) -> None:
        self.dies_in = step
        with suppress(Crash):
            self.run()
        self.case.require(self.dies_in is None, f"The run ended before it reached {step!r}.")
        self.saved = self.left  # a killed process runs no `finally`, so it saves nothing more

    def finish(self, steps: list[str], **options: int) -> None:
        """Run to END, which must take exactly these steps."""
        self.ran = []
        with self.case.expect_no(StepLimitError, "It raised StepLimitError within its limit."):
            state = self.case.attempt(KeyError, self.run, **options)
        if isinstance(state, KeyError):
            message = "It treated END as a node. Test `due == END` first, with `==`, not `is`."
            self.case.require(state.args != (END,), message)
            raise state
        message = "This call should run each step that its session has not finished, and no other."
        self.case.expect(self.ran, steps, message)
        self.case.expect_type(state, dict)
        self.case.expect(state, self.last, "The last state differs.")


@resuming.criterion
def runs_a_new_session(answer: Any, case: Case) -> None:
    """Runs a new session from START to END."""
    job = CrashingFlow(answer, case)
    job.finish(job.steps)


@resuming.criterion
def saves_every_step(answer: Any, case: Case) -> None:
    """Leaves a checkpoint of the last finished step when the process dies."""
    job = CrashingFlow(answer, case)
    at = case.pick(1, 2, job.size + 1)
    job.describe(f"the process dies in {job.steps[at]}")
    job.die_in(job.steps[at])
    state = {"size": job.size, "cursor": at - 1, "done": job.steps[:at]}
    saved = job.load(job.session)
    if saved is None:
        case.fail(
            "Nothing was saved under the session's id before the process died. "
            "Save after every step, since a killed process runs no `except` or `finally` block."
        )
    case.expect(saved.due, job.steps[at].split()[0], "`due` should be the node to run next.")
    case.expect(saved.state, state, "`state` should include every finished step.")
    case.expect(saved.given, job.given, "`given` should stay as the run began.")


@resuming.criterion
def pays_once(answer: Any, case: Case) -> None:
    """Resumes after any number of crashes, and repeats only the step that was interrupted."""
    job = CrashingFlow(answer, case)
    deaths = case.pick([2], [0], [1, 2, job.size + 1])
    job.describe(f"the process died in {' and in '.join(job.steps[at] for at in deaths)}")
    for at in deaths:
        job.die_in(job.steps[at])
    job.finish(job.steps[deaths[-1] :])
    job = CrashingFlow(answer, case)
    job.describe("work 2 raises ConnectionError once")
    job.dies_in, job.error = "work 2", ConnectionError
    is_raised = isinstance(case.attempt(Exception, job.run), Exception)
    case.require(is_raised, "It hid the node's exception. Let it reach the caller.")
    job.describe("work 2 raised ConnectionError, and the session is resumed")
    job.finish(job.steps[2:])


@resuming.criterion
def finished_is_free(answer: Any, case: Case) -> None:
    """Returns a finished session's state, and runs nothing."""
    job = CrashingFlow(answer, case)
    job.finish(job.steps)
    job.describe("the session has finished, and is run again")
    job.finish([])


@resuming.criterion
def keeps_sessions_apart(answer: Any, case: Case) -> None:
    """Keeps each session separate from the others in the store."""
    job = CrashingFlow(answer, case)
    first = job.session
    job.describe("the process dies in work 2")
    job.die_in("work 2")
    job.describe(f"session {first!r} died in work 2, and this is a new session")
    job.session = "another"
    job.finish(job.steps)
    job.describe(f"session {first!r} died in work 2, and resumes after another has run")
    job.session = first
    job.finish(job.steps[2:])


@resuming.criterion
def refuses_another_input(answer: Any, case: Case) -> None:
    """Refuses to resume with another input, and loses nothing."""
    job = CrashingFlow(answer, case)
    job.describe("the process dies in work 2")
    job.die_in("work 2")
    given, other = job.given, case.pick({"size": 9, "done": []}, {**job.given, "urgent": True}, {})
    job.describe(f"the session began with {given}, and is resumed with {other}")
    job.given = other
    case.expect_raises(ValueError, job.run)
    job.describe("the session died in work 2, refused another input, and now gets its own")
    job.given = given
    job.finish(job.steps[2:])
    job.describe(f"the session began with {given} and has finished; it is run again with {other}")
    job.given = other
    case.expect_raises(ValueError, job.run)


@resuming.criterion
def keeps_the_step_limit(answer: Any, case: Case) -> None:
    """Takes up to `max_steps` steps in a call, and then raises `StepLimitError`."""
    job, limit = CrashingFlow(answer, case), case.number + 1
    job.describe(f"max_steps={limit}")
    case.expect_raises(StepLimitError, job.run, max_steps=limit)
    case.expect(job.ran, job.steps[:limit], "It should take exactly `max_steps` steps.")
    rest = job.steps[limit:]
    job.describe(f"stopped by max_steps={limit}, and resumed with max_steps={len(rest)}")
    job.finish(rest, max_steps=len(rest))
