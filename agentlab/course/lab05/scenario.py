"""What lab 05's notebook imports from the course."""

from agentlab.course.shared.contracts import small_runtime
from agentlab.course.shared.contracts.documents import (
    CONTRACT,
    POLICY,
    SHORT_CONTRACT,
    SHORT_POLICY,
)
from agentlab.course.shared.contracts.faults import invents_quote
from agentlab.course.shared.contracts.flow import (
    Flow,
    History,
    Merge,
    Node,
    Reducers,
    Run,
    State,
    Update,
    trace_of,
)
from agentlab.course.shared.contracts.views import report_table
