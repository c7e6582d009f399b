"""Lab 09's mock models."""

from agentlab.course.shared.blog.roles import ROLES

__all__ = ["ROLES"]
