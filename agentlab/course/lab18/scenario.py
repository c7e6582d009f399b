"""What lab 18's notebook imports from the course."""

from agentlab.course.lab18.checks.notes import fails_on
from agentlab.course.lab18.parts.llamaindex_objects import Note, Summary, index_of
from agentlab.course.lab18.parts.office import (
    LETTERS,
    NOT_FOUND,
    Claim,
    call_notes,
    handbook,
    read_amount,
)
from agentlab.course.shared.clients import llamaindex_llm
