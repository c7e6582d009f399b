"""Lab 25's mock models."""

from agentlab.course.shared.reservations import ROLES

__all__ = ["ROLES"]
