"""Lab 11's mock models."""

from agentlab.course.lab11.checks.running import ROLES

__all__ = ["ROLES"]
