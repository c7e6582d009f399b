"""Run an answer against an exercise's criteria."""

import builtins
import inspect
import io
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import Any, NoReturn

from agentlab.checking.blame import (
    COURSE_MODULES,
    borrowed,
    keeping_out,
    learners_line,
    prefixes_of,
    without_internals,
)
from agentlab.checking.case import Case, Unmet, show
from agentlab.checking.exercise import Criterion, Exercise
from agentlab.checking.time_limit import Stop, TimeIsUp, run_within, to_completion
from agentlab.checking.verdict import Outcome, Status, Verdict

MOST_PRINTED = 2_000
TRACE_STEPS_SHOWN = 6
SAME_MISTAKE = "It fails because of a mistake that is explained above."


def judge(exercise: Exercise, answer: Any, seed: int = 0) -> Verdict:
    """Judge what `answer` does. The same seed gives the same cases."""
    return _Check(exercise, answer, seed).run()


class _Check:
    """One check under way. Its state outlives a time-out, so the verdict can say where it was."""

    def __init__(self, exercise: Exercise, answer: Any, seed: int) -> None:
        self.exercise, self.answer, self.seed = exercise, answer, seed
        self.outcomes: list[Outcome] = []
        self.reported: set[tuple[str, str]] = set()
        self.notes: list[str] = []
        self.case = Case("", 0, exercise.max_calls)
        self.printed = _Printed()
        self.asked_for_input = self.out_of_time = False

    def run(self) -> Verdict:
        criteria, still_running = self.exercise.criteria, False
        with self._console():
            try:
                run_within(self.exercise.seconds, self._try_criteria)
            except TimeIsUp as late:
                self.out_of_time, still_running = True, late.still_running
                for criterion in criteria[len(self.outcomes) :][:1]:
                    self.outcomes.append(self._too_slow(criterion, late))
        outcomes = list(self.outcomes)
        unmet = [outcome.status for outcome in outcomes if outcome.status != "passed"]
        status: Status = "timeout" if "timeout" in unmet else unmet[0] if unmet else "passed"
        outcomes += [c.outcome("not_attempted") for c in criteria[len(outcomes) :]]
        return Verdict(self.exercise.id, status, tuple(outcomes), tuple(self.notes), still_running)

    def _try_criteria(self) -> None:
        for criterion in self.exercise.criteria:
            outcome = self._try_criterion(criterion)
            if self.out_of_time:
                return
            self.outcomes.append(self._unless_reported(criterion, outcome))
            if outcome.status == "not_attempted" or self.case.fuse.blown or self._is_hopeless():
                return

    def _unless_reported(self, criterion: Criterion, outcome: Outcome) -> Outcome:
        """One mistake is explained once, under the first criterion that meets it."""
        if outcome.status == "error":
            mistake = (outcome.message.partition(":")[0], outcome.where or outcome.message)
        elif outcome.status == "failed" and outcome.actual:
            mistake = (outcome.message, f"{outcome.expected}\n{outcome.actual}")
        else:
            return outcome
        if mistake not in self.reported:
            self.reported.add(mistake)
            return outcome
        if mistake[0] == "Your code raised NameError":  # a misspelling says nothing of behaviour
            return criterion.outcome("not_attempted")
        return criterion.outcome(outcome.status, SAME_MISTAKE)

    def _is_hopeless(self) -> bool:
        """Whether every other criterion would only repeat the first one's complaint."""
        return self.asked_for_input or not callable(self.answer) or bool(self._borrowed())

    def _try_criterion(self, criterion: Criterion) -> Outcome:
        for number, row in enumerate(criterion.rows or [{}] * self.exercise.cases):
            seed = f"{self.seed}/{self.exercise.id}/{criterion.id}/{number}"
            self.case = Case(seed, number, self.exercise.max_calls)
            self.printed.clear()
            try:
                self._try_case(criterion, row)
            except Stop:
                raise
            except BaseException as error:
                return self._ran_away(criterion) or self._explain(criterion, error)
            finally:
                self._note_changed_argument()
            if runaway := self._ran_away(criterion):
                return runaway
        return criterion.outcome("passed")

    def _try_case(self, criterion: Criterion, row: dict[str, Any]) -> None:
        if not callable(self.answer):
            self.case.fail(
                f"Pass {self.exercise.name} itself to the check, without calling it.",
                "a function or a class",
                show(self.answer),
            )
        if name := self._borrowed():
            raise borrowed(name)
        if _is_empty_class(self.answer):
            raise NotImplementedError
        # Watching every call is slow, and a criterion's first case shows who does the work.
        with keeping_out(self.exercise.off_limits if self.case.number == 0 else ()):
            to_completion(criterion.test(self.answer, self.case, **_fresh(row)))

    def _borrowed(self) -> str:
        """The name of the package's own code, if the answer is that code or inherits it."""
        module = getattr(self.answer, "__module__", None)
        if isinstance(module, str) and module.startswith(COURSE_MODULES):
            return str(getattr(self.answer, "__qualname__", module))
        bases = self.answer.__mro__ if isinstance(self.answer, type) else ()
        names = (f"{base.__module__}.{base.__qualname__}" for base in bases)
        prefixes = prefixes_of(tuple(self.exercise.off_limits))
        return next((name for name in names if f"{name}.".startswith(prefixes)), "")

    def _ran_away(self, criterion: Criterion) -> Outcome | None:
        """A blown fuse or a wait for typing decides the verdict, whatever the answer caught."""
        if self.case.fuse.blown:
            message = (
                f"Runaway: it was stopped after {self.case.fuse.limit} calls. "
                "Something loops or retries without a limit."
            )
        elif self.asked_for_input:
            message = "It waits for typing on standard input, and nobody is there to type."
        else:
            return None
        return self._outcome(criterion, "failed", message)

    def _explain(self, criterion: Criterion, error: BaseException) -> Outcome:
        line = learners_line(traceback.walk_tb(error.__traceback__))
        if isinstance(error, Unmet):
            return self._outcome(
                criterion, "failed", error.message, expected=error.expected, actual=error.actual
            )
        if isinstance(error, NotImplementedError) and not self.outcomes:
            return criterion.outcome("not_attempted", where=line)
        vars(error).pop("__notes__", None)  # LangGraph adds one, and it would be the last line
        raised = traceback.format_exception_only(error)[-1].strip()[:MOST_PRINTED]
        if line:
            return self._outcome(criterion, "error", f"Your code raised {raised}", where=line)
        message = f"The check could not use your answer, or what it returned: {raised}"
        return self._outcome(criterion, "error", f"{message}. Compare it with the docstring.")

    def _too_slow(self, criterion: Criterion, late: TimeIsUp) -> Outcome:
        if late.still_running:
            self.notes.append("It is still running in the background. Restart the kernel.")
        message = f"Still running after {self.exercise.seconds:g} s. Look for a loop with no end."
        return self._ran_away(criterion) or self._outcome(
            criterion, "timeout", message, where=learners_line(late.stack)
        )

    def _outcome(
        self, criterion: Criterion, status: Status, message: str, where: str = "", **values: str
    ) -> Outcome:
        return criterion.outcome(
            status,
            without_internals(message),
            case=without_internals(self.case.description),
            where=where or self._last_steps(),
            printed=self.printed.text,
            **{key: without_internals(value) for key, value in values.items()},
        )

    def _last_steps(self) -> str:
        steps = list(enumerate(self.case.trace, 1))[-TRACE_STEPS_SHOWN:]
        return "\n".join(f"step {number}: {record.summary()}" for number, record in steps)

    def _note_changed_argument(self) -> None:
        if self.case.changed_argument and not self.exercise.changes_arguments and not self.notes:
            self.notes.append(
                f"{self.exercise.name} changes {self.case.changed_argument}, so its caller sees "
                "the change too. Work on a copy."
            )

    @contextmanager
    def _console(self) -> Iterator[None]:
        """Collect what the answer prints, and refuse to wait for typing."""

        def refuse(prompt: object = "") -> NoReturn:
            self.asked_for_input = True
            raise EOFError("nobody can type during a check")

        real_input, builtins.input = builtins.input, refuse
        try:
            with redirect_stdout(self.printed), redirect_stderr(self.printed):
                yield
        finally:
            builtins.input = real_input


class _Printed(io.StringIO):
    """Keeps the start of what is printed, so that a flood costs no memory."""

    text = ""

    def write(self, text: str) -> int:
        self.text += text[: MOST_PRINTED - len(self.text)]
        return len(text)

    def clear(self) -> None:
        self.text = ""


def _fresh(value: Any) -> Any:
    """Copy a table's lists, dicts and sets, or an answer could change them for the next check."""
    if type(value) is dict:
        return {key: _fresh(item) for key, item in value.items()}
    return type(value)(map(_fresh, value)) if type(value) in (list, tuple, set) else value


def _is_empty_class(answer: object) -> bool:
    """A class stub has a docstring and nothing else, so it has no line that could raise."""
    return (
        isinstance(answer, type)
        and not inspect.get_annotations(answer)
        and answer.__bases__ == (object,)
        and not any(callable(value) or name[0] != "_" for name, value in vars(answer).items())
    )
