"""What lab 33's notebook imports from the course."""

from agentlab.course.lab33.parts.mishaps import Portable, kills, losing_first_reply
from agentlab.course.lab33.parts.rehearsal import (
    Blackout,
    ShakyService,
    Understudy,
    call_the_critic,
    empty_register,
    file_with,
)
from agentlab.course.lab33.roles import cast_from
from agentlab.course.shared.contracts.documents import CONTRACT, POLICY
