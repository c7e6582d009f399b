"""What lab 06's notebook imports from the course."""

from agentlab.course.shared.contracts.small_runtime import merge
from agentlab.course.shared.contracts.small_runtime import review_flow
from agentlab.course.lab06.parts.sessions import Checkpoint
from agentlab.course.lab06.parts.sessions import Store
from agentlab.course.shared.contracts.documents import CONTRACT
from agentlab.course.shared.contracts.documents import KEYWORDS
from agentlab.course.shared.contracts.documents import POLICY
from agentlab.course.lab06.parts.review_process import ReviewProcess
from agentlab.course.shared.contracts.flow import Flow
from agentlab.course.shared.contracts.flow import State
from agentlab.course.shared.contracts.flow import follow
from agentlab.course.shared.contracts.faults import misnumbers_sections
from agentlab.course.shared.ticket_service import Crash
from agentlab.course.shared.ticket_service import Desk
from agentlab.course.lab06.parts import sessions
