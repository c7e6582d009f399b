"""Lab 12's mock models."""

from agentlab.course.lab12.parts.release_notes import ROLES

__all__ = ["ROLES"]
