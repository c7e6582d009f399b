"""What lab 07's notebook imports from the course."""

from agentlab.course.lab07.parts.loans import risk_prompt
from agentlab.course.shared.contracts.documents import CONTRACT
from agentlab.course.shared.contracts.documents import POLICY
from agentlab.course.shared.contracts.documents import SHORT_CONTRACT
from agentlab.course.shared.contracts.documents import SHORT_POLICY
from agentlab.course.lab07.parts.loans import Application
from agentlab.course.lab07.parts.loans import Bank
from agentlab.course.lab07.parts.loans import LoanState
from agentlab.course.lab07.parts.loans import routing_prompt
from agentlab.course.shared.contracts.faults import invents_quote
