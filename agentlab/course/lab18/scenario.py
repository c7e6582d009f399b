"""What lab 18's notebook imports from the course."""

from agentlab.course.lab18.parts.llamaindex_objects import Note, Summary, WordEmbedding
from agentlab.course.lab18.parts.office import (
    HANDBOOK_PAGES,
    LETTERS,
    NOT_FOUND,
    Claim,
    call_notes,
    read_amount,
)
from agentlab.course.lab18.roles import fails_on
from agentlab.course.shared.clients import llamaindex_llm
