"""Lab 05's checks."""

from agentlab.course.lab05.checks.review import repairing
from agentlab.course.lab05.checks.runtime import merging, nesting, running
from agentlab.course.lab_folder import build_lab

LAB = build_lab(__name__, [merging, running, repairing, nesting])
