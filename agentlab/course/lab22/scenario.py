"""What lab 22's notebook imports from the course."""

from agentlab.course.lab22.parts.college import (
    COPIED,
    OWN_WORK,
    Assessment,
    compare_with_archive,
    new_keys,
)
