"""What lab 07's notebook imports from the course."""

from agentlab.course.lab07.parts.loans import (
    Application,
    Bank,
    LoanState,
    risk_prompt,
    routing_prompt,
)
from agentlab.course.shared.contracts.documents import (
    CONTRACT,
    POLICY,
    SHORT_CONTRACT,
    SHORT_POLICY,
)
from agentlab.course.shared.contracts.faults import invents_quote
