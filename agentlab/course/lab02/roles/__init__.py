"""Lab 02's mock models."""

from agentlab.course.lab02.roles.analyst import analyst
from agentlab.mock import Role

ROLES: dict[str, Role] = {"mock-revenue-analyst": analyst}
