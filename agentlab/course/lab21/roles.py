"""Lab 21's mock model."""

from agentlab.mock.assistant import assistant

ROLES = {"mock-assistant": assistant}
