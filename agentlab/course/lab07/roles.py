"""Lab 07's mock models."""

from agentlab.course.lab07.checks import ROLES

__all__ = ["ROLES"]
