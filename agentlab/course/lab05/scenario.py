"""What lab 05's notebook imports from the course."""

from agentlab.course.shared.contracts.views import report_table
from agentlab.course.shared.contracts.documents import CONTRACT
from agentlab.course.shared.contracts.documents import POLICY
from agentlab.course.shared.contracts.documents import SHORT_CONTRACT
from agentlab.course.shared.contracts.documents import SHORT_POLICY
from agentlab.course.shared.contracts.flow import trace_of
from agentlab.course.shared.contracts.flow import Flow
from agentlab.course.shared.contracts.flow import History
from agentlab.course.shared.contracts.flow import Merge
from agentlab.course.shared.contracts.flow import Node
from agentlab.course.shared.contracts.flow import Reducers
from agentlab.course.shared.contracts.flow import Run
from agentlab.course.shared.contracts.flow import State
from agentlab.course.shared.contracts.flow import Update
from agentlab.course.shared.contracts.faults import invents_quote
from agentlab.course.shared.contracts import small_runtime
