"""Run a learner's crew, and stop it with a clear message if it would not end.

CrewAI catches every Exception and tries again, so a fuse alone would be slow and say little.
`Unmet` is not an Exception, and is raised from the places that CrewAI offers for stepping in.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from types import SimpleNamespace
from typing import Any, NoReturn
from unittest.mock import patch

from agentlab.apps.clients import crewai_llm
from agentlab.checking import Case
from agentlab.course.lab13.roles import MANAGER, RESEARCHER, ROLES, WRITER
from agentlab.course.shared.mocking import mock_in
from agentlab.mock import Call, Fault
from agentlab.mock.teams import DELEGATE

MOST_REQUESTS = 18  # the longest right answer makes 13


class WatchedRun:
    """One run of an answer, with a mock of its own."""

    def __init__(self, case: Case) -> None:
        self.case, self.stopped = case, ""
        self.mock = mock_in(case, ROLES)

    def llm(self, name: str, *faults: Fault) -> Any:
        return crewai_llm(self.mock.endpoint(name, *faults))

    def run(self, answer: Any, *arguments: Any) -> Any:
        try:
            with self._watching():
                return self.case.call(answer, *arguments)
        finally:
            if (
                cause := self.stopped or self._circular_delegation()
            ):  # even if the answer caught the error
                self.case.fail(cause)

    def calls_to(self, name: str) -> list[Call]:
        return [call for call in self.mock.calls if call.model == name]

    def delegations(self, name: str) -> int:
        replies = [call.reply.message for call in self.calls_to(name) if call.reply]
        return sum(used.name == DELEGATE for reply in replies for used in reply.tool_calls)

    @contextmanager
    def _watching(self) -> Iterator[None]:
        from crewai import hooks
        from crewai.core.providers import human_input
        from crewai.utilities import rpm_controller

        nobody: Any = human_input.SyncHumanInputProvider()
        nobody.handle_feedback = nobody.handle_feedback_async = self._asks_a_person
        before_call = self._before_call
        with ExitStack() as undo:
            hooks.register_before_llm_call_hook(before_call)
            undo.callback(hooks.unregister_before_llm_call_hook, before_call)
            undo.callback(human_input.reset_provider, human_input.set_provider(nobody))
            # The rate limiter has no hook, and a thread that is asleep cannot be stopped.
            clock = SimpleNamespace(sleep=self._sleeps)
            undo.enter_context(patch.object(rpm_controller, "time", clock))
            yield

    def _before_call(self, context: Any) -> None:
        if cause := self.stopped or self._circular_delegation() or self._too_many():
            self._stop(cause)
        if getattr(context.llm, "base_url", None) != self.mock.endpoint(MANAGER).base_url:
            self._stop("An agent does not use a model that you were given. Pass it as `llm=`.")

    def _circular_delegation(self) -> str:
        if not (self.delegations(RESEARCHER) and self.delegations(WRITER)):
            return ""
        return (
            "Circular delegation: the researcher delegated to the writer, and the writer to the "
            "researcher. Workers need neither `allow_delegation` nor delegation tools."
        )

    def _too_many(self) -> str:
        calls = self.mock.calls
        if len(calls) < MOST_REQUESTS:
            return ""
        if (failed := sum(call.reply is None for call in calls)) > len(calls) / 2:
            return (
                f"Retry storm: it was stopped after {failed} failed requests. The client already "
                "tries three times. Look at `max_retry_limit`, and at any loop of your own."
            )
        if delegations := self.delegations(MANAGER):
            return (
                f"Runaway: the manager had delegated {delegations} times when it was stopped. "
                "Its `max_iter` is the limit, and is 25 unless you set it."
            )
        return f"Runaway: it was stopped after {len(calls)} requests. Something loops."

    def _asks_a_person(self, *_: object) -> NoReturn:
        self._stop("It waits for typing on standard input (`human_input=True`). Nobody can type.")

    def _sleeps(self, seconds: float) -> NoReturn:
        self._stop(f"It reached `max_rpm`, and would sleep for {seconds:g} s. Raise or remove it.")

    def _stop(self, cause: str) -> NoReturn:
        self.stopped = self.stopped or cause
        self.case.fail(self.stopped)
