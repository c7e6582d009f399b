"""What lab 15's notebook imports from the course."""

from agentlab.course.lab15.parts.nested_keys import puzzle
from agentlab.course.lab15.parts.nested_keys import solved_by_paging
from agentlab.course.lab15.parts.nested_keys import solved_in_prompt
from agentlab.course.shared.on_call.story import ALERT
from agentlab.course.shared.on_call.story import DATABASE_TIMEOUT
from agentlab.course.shared.on_call.story import INCIDENTS
from agentlab.course.shared.on_call.story import PERSONA
from agentlab.course.shared.on_call.story import routine
from agentlab.course.shared.on_call.roles import loses_the_middle
from agentlab.course.shared.on_call import story as scenario
