"""Lab 08's checks."""

from agentlab.course.lab08.checks.backoff import backoff
from agentlab.course.lab08.checks.fallback import fallback
from agentlab.course.lab08.checks.overlap import fan, reply
from agentlab.course.lab_folder import build_lab

LAB = build_lab(__name__, [reply, fan, backoff, fallback])
