"""Lab 00's mock models."""

from agentlab.course.lab00.checks import ROLES

__all__ = ["ROLES"]
