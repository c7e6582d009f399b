"""Lab 29's checks."""

from agentlab.course.lab29.checks.agent import output, privilege
from agentlab.course.lab29.checks.data import context, trail
from agentlab.course.lab_folder import build_lab

LAB = build_lab(__name__, [privilege, output, context, trail])
