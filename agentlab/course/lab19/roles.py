"""Lab 19's mock models."""

from agentlab.course.lab19.parts.ferry import ROLES

__all__ = ["ROLES"]
