"""The mock models of the code review."""

from agentlab.course.many_agents.code_review.expert import code_expert
from agentlab.course.many_agents.code_review.lead import review_lead
from agentlab.mock import Role
from agentlab.mock.sharing import calls_added_tools

LEAD, EXPERT = "mock-review-lead", "mock-code-expert"
ROLES: dict[str, Role] = {LEAD: review_lead, EXPERT: calls_added_tools(code_expert)}
