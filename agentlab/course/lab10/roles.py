"""Lab 10's mock models."""

from agentlab.course.shared.blog.roles import ROLES

__all__ = ["ROLES"]
