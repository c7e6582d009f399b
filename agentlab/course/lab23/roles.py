"""Lab 23's mock models."""

from agentlab.course.lab23.parts.greenhouse import ROLES

__all__ = ["ROLES"]
