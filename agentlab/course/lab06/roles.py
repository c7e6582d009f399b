"""Lab 06's mock models."""

from agentlab.course.shared.contracts.roles import ROLES

__all__ = ["ROLES"]
