"""Lab 10's checks."""

from agentlab.course.lab10.checks.loops import handoffs, rework
from agentlab.course.lab10.checks.messages import compaction, completion
from agentlab.course.lab_folder import build_lab

LAB = build_lab(__name__, [rework, completion, compaction, handoffs])
