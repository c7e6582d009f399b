"""The mock models of the code review."""

from agentlab.course.lab14.roles.expert import code_expert
from agentlab.course.lab14.roles.lead import review_lead
from agentlab.mock import Role
from agentlab.mock.sharing import calls_added_tools

LEAD, EXPERT = "mock-review-lead", "mock-code-expert"
ROLES: dict[str, Role] = {LEAD: review_lead, EXPERT: calls_added_tools(code_expert)}
