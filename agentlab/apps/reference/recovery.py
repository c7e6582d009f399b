"""Recover when a service dies."""

from collections.abc import Callable
from typing import Any

from agentlab.apps.reference.failures import Unreachable
from agentlab.apps.reference.processes import ServiceProcess


def with_recovery(service: ServiceProcess, call: Callable[[str], Any], attempts: int) -> Any:
    """Return `call(service.address())`, making at most `attempts` attempts (1 or more).

    An attempt fails if either of those two calls raises Unreachable. The service then needs one
    `service.restart()` before the next attempt. A restarted service has a new address, and
    `address()` waits until it is ready.

    If the last attempt fails, its own Unreachable reaches the caller, and there is no restart.
    Any other exception, such as Impostor or JobFailed, reaches the caller at once, with no restart.
    """
    for _ in range(attempts - 1):
        try:
            return call(service.address())
        except Unreachable:
            service.restart()
    return call(service.address())
