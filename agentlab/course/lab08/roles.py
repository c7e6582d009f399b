"""Lab 08's mock models."""

from agentlab.course.lab08.parts.help_desk import ROLES

__all__ = ["ROLES"]
