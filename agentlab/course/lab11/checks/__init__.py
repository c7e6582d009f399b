"""Lab 11's checks."""

from agentlab.course.lab11.checks.front import host, inbox
from agentlab.course.lab11.checks.office import analysts, port
from agentlab.course.lab_folder import build_lab

LAB = build_lab(__name__, [host, analysts, inbox, port])
