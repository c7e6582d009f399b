"""Lab 06's checks."""

from agentlab.course.lab06.checks.plans import validating
from agentlab.course.lab06.checks.sessions import resuming
from agentlab.course.lab06.checks.tickets import filing
from agentlab.course.lab_folder import build_lab

LAB = build_lab(__name__, [resuming, filing, validating])
