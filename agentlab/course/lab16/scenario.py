"""What lab 16's notebook imports from the course."""

from agentlab.course.shared.on_call.story import ALERT
from agentlab.course.shared.on_call.story import HUMAN
from agentlab.course.shared.on_call.story import PERSONA
from agentlab.course.lab16.parts.wire import Wire
from agentlab.course.lab16.parts.migration import NOTES
from agentlab.course.lab16.parts.migration import Note
from agentlab.course.lab16.parts.migration import a_turn
from agentlab.course.lab16.parts.migration import forget_model
from agentlab.course.lab16.parts.migration import lend_model
