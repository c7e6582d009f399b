"""What lab 16's notebook imports from the course."""

from agentlab.course.lab16.parts.migration import NOTES, Note, a_turn, forget_model, lend_model
from agentlab.course.lab16.parts.wire import Wire
from agentlab.course.shared.on_call.story import ALERT, HUMAN, PERSONA
