"""Lab 17's mock models."""

from agentlab.course.lab17.scenario import ROLES

__all__ = ["ROLES"]
