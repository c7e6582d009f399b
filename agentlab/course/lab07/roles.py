"""Lab 07's mock models."""

from agentlab.course.lab07.parts import loans
from agentlab.course.shared.contracts import roles

ROLES = roles.ROLES | loans.ROLES
