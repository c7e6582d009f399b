"""The `lab` object of a notebook, and the workspace that it keeps up to date."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from agentlab.session.session import Session

__all__ = ["Session"]


def __getattr__(name: str) -> Any:
    """Import `Session` on first use: commands that only read a workspace need no models."""
    if name != "Session":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from agentlab.session.session import Session

    return Session
