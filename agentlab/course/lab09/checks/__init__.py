"""Lab 09's checks."""

from agentlab.course.lab09.checks.patterns import delegate, network, parallel, supervise
from agentlab.course.lab_folder import build_lab

LAB = build_lab(__name__, [parallel, supervise, delegate, network])
