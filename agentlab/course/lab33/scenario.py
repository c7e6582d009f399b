"""What lab 33's notebook imports from the course."""

from agentlab.course.lab33.roles import cast_from
from agentlab.course.lab33.parts.mishaps import Portable
from agentlab.course.lab33.parts.mishaps import kills
from agentlab.course.lab33.parts.mishaps import losing_first_reply
from agentlab.course.shared.contracts.documents import CONTRACT
from agentlab.course.shared.contracts.documents import POLICY
from agentlab.course.lab33.parts.rehearsal import call_the_critic
from agentlab.course.lab33.parts.rehearsal import ShakyService
from agentlab.course.lab33.parts.rehearsal import empty_register
from agentlab.course.lab33.parts.rehearsal import file_with
from agentlab.course.lab33.parts.rehearsal import Blackout
from agentlab.course.lab33.parts.rehearsal import Understudy
