"""Run the agent or team that an answer builds, against the mock."""

import inspect
from typing import Any

from agentlab.apps.clients import autogen_client
from agentlab.checking import Case
from agentlab.checking.case import show
from agentlab.course.lab11.roles import ROLES
from agentlab.course.shared.autogen_logs import logged_errors
from agentlab.course.shared.mocking import mock_in
from agentlab.mock import Fault

FUSE, SECONDS = 20, 20.0


class MockModels:
    """One case's mock models, and AutoGen clients for them."""

    def __init__(self, case: Case) -> None:
        self.case, self.mock = case, mock_in(case, ROLES)
        self.seed = case.rng.randrange(1, 10**6)
        self.stop_reason: str | None = None

    def client(self, name: str, *faults: Fault) -> Any:
        return autogen_client(self.mock.endpoint(name, *faults))

    def calls_to(self, name: str) -> int:
        return sum(call.model == name for call in self.mock.calls)

    @property
    def last_reply(self) -> str:
        reply = self.mock.calls[-1].reply if self.mock.calls else None
        return reply.text if reply else ""

    async def last_message(self, team: Any, task: str) -> str:
        """Run an agent or a team, and return the text that it ended on."""
        if not inspect.iscoroutinefunction(getattr(team, "run", None)):
            self.case.fail("Return the agent or team without running it.", "has `run`", show(team))
        with logged_errors():
            try:
                result = await team.run(task=task)
            except Exception as error:
                cause = str(error).partition("\n")[0]
                self.case.fail(f"The run raised {type(error).__name__}: {cause}")
        self.stop_reason = result.stop_reason
        return str(result.messages[-1].to_text())
