"""Lab 27's mock models."""

from agentlab.course.lab27.parts.print_shop import ROLES

__all__ = ["ROLES"]
