"""Lab 15's mock models."""

from agentlab.course.shared.on_call.roles import ROLES

__all__ = ["ROLES"]
