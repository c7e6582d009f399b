"""Test an agent of your own, with no key and no network. docs/testing.md shows how."""

from agentlab.mock import Mock, faults
from agentlab.mock.assistant import assistant
from agentlab.mock.scripts import call, replies, rules, script
from agentlab.testing.kit import AgentlabMock
from agentlab.testing.settings import redirected
from agentlab.testing.tapes import Recorder, Replay

__all__ = [
    "AgentlabMock",
    "Mock",
    "Recorder",
    "Replay",
    "assistant",
    "call",
    "faults",
    "redirected",
    "replies",
    "rules",
    "script",
]
