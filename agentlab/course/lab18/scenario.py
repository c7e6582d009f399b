"""What lab 18's notebook imports from the course."""

from agentlab.course.lab18.parts.office import Claim
from agentlab.course.lab18.parts.office import read_amount
from agentlab.course.lab18.parts.office import NOT_FOUND
from agentlab.course.lab18.parts.llamaindex_objects import Note
from agentlab.course.lab18.parts.llamaindex_objects import Summary
from agentlab.course.lab18.parts.llamaindex_objects import index_of
from agentlab.course.lab18.parts.office import LETTERS
from agentlab.course.lab18.parts.office import call_notes
from agentlab.course.lab18.parts.office import handbook
from agentlab.course.lab18.checks.notes import fails_on
from agentlab.course.shared.clients import llamaindex_llm
