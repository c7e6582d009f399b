"""Lab 22's mock models."""

from agentlab.course.lab22.parts.college import ROLES

__all__ = ["ROLES"]
