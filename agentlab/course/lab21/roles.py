"""Lab 21's mock models."""

from agentlab.course.lab21.checks.peers import ROLES

__all__ = ["ROLES"]
