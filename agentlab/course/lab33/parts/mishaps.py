"""For the closing demo: send a learner's functions to other processes, and make things go wrong."""

import pickle
from collections.abc import Callable
from typing import Any

from agentlab.apps.reference.failures import Unreachable
from agentlab.apps.reference.processes import ServiceProcess
from agentlab.core import Request
from agentlab.mock import Answer, Fault, Role


class Portable:
    """A function that is pickled with its code: another process cannot import a notebook."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.function(*args, **kwargs)

    def __reduce__(self) -> tuple[Any, ...]:
        import cloudpickle  # type: ignore[import-untyped]

        return pickle.loads, (cloudpickle.dumps(self.function),)


def kills(service: ServiceProcess, when_asked_about: str) -> Fault:
    """Kill the service, once, while it waits for the model's reply about these words."""

    def fault(role: Role) -> Role:
        def killing(request: Request) -> Answer | str:
            if when_asked_about in request.text and not service.restarts:
                service.kill()
            return role(request)

        return killing

    return fault


def losing_first_reply(recover: Callable[..., Any]) -> Callable[..., Any]:
    """Like `recover`, but a service is killed after its first call, and that reply is lost."""

    def unlucky(service: ServiceProcess, call: Callable[[str], Any], attempts: int) -> Any:
        def call_and_lose(url: str) -> Any:
            reply = call(url)
            if not service.restarts:
                service.kill()
                raise Unreachable("The reply was lost.")
            return reply

        return recover(service, call_and_lose, attempts)

    return unlucky
