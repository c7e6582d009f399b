"""Lab 26's checks."""

from agentlab.course.lab26.checks.gates import gate, review
from agentlab.course.lab26.checks.trust import escalation, oversight
from agentlab.course.lab_folder import build_lab

LAB = build_lab(__name__, [gate, review, escalation, oversight])
