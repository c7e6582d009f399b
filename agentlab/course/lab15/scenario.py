"""What lab 15's notebook imports from the course."""

from agentlab.course.lab15.parts.nested_keys import puzzle, solved_by_paging, solved_in_prompt
from agentlab.course.shared.on_call.roles import loses_the_middle
from agentlab.course.shared.on_call.story import (
    ALERT,
    DATABASE_TIMEOUT,
    INCIDENTS,
    LATER_INCIDENTS,
    PERSONA,
    routine,
)
