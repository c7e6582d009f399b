"""What lab 06's notebook imports from the course."""

from agentlab.course.lab06.parts import sessions
from agentlab.course.lab06.parts.review_process import ReviewProcess
from agentlab.course.lab06.parts.sessions import Checkpoint, Store
from agentlab.course.shared.contracts.documents import CONTRACT, KEYWORDS, POLICY
from agentlab.course.shared.contracts.faults import misnumbers_sections
from agentlab.course.shared.contracts.flow import Flow, State, follow
from agentlab.course.shared.contracts.small_runtime import merge, review_flow
from agentlab.course.shared.ticket_service import Crash, TicketService
