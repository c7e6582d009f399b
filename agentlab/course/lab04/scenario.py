"""What lab 04's notebook imports from the course."""

from agentlab.course.shared.contracts.views import report_table
from agentlab.course.shared.contracts.documents import CONTRACT
from agentlab.course.shared.contracts.documents import POLICY
from agentlab.course.shared.contracts.documents import SHORT_CONTRACT
from agentlab.course.shared.contracts.documents import SHORT_POLICY
from agentlab.course.shared.contracts.faults import invents_quote
