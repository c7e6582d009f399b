"""What lab 04's notebook imports from the course."""

from agentlab.course.shared.contracts.documents import (
    CONTRACT,
    POLICY,
    SHORT_CONTRACT,
    SHORT_POLICY,
)
from agentlab.course.shared.contracts.faults import invents_quote
from agentlab.course.shared.contracts.views import report_table
