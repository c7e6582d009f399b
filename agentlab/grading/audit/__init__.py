"""Point an instructor at answers that deserve a second look. A flag never changes a mark."""

from agentlab.grading.audit.flags import Flag, find_flags

__all__ = ["Flag", "find_flags"]
