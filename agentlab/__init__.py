"""A hands-on course on building AI agent systems."""

import sys
from typing import TYPE_CHECKING

from agentlab._moved import Forwarder

if TYPE_CHECKING:
    from agentlab.session import Session

__all__ = ["open_lab"]

sys.meta_path.insert(0, Forwarder())


def open_lab(lab_id: str) -> "Session":
    """Return the `lab` object of a notebook: its checks, hints, models and quiz."""
    from pathlib import Path

    from agentlab.course import own
    from agentlab.session import Session

    if str(lab_id) in own.IDS:
        own.recall(Path.cwd())
    return Session.open(lab_id)
