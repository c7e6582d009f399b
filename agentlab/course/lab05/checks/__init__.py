"""Lab 05's checks."""

from agentlab.checking import Lab, Question
from agentlab.course.lab05.checks.review import repairing
from agentlab.course.lab05.checks.runtime import merging, nesting, running
from agentlab.course.lab_folder import build_lab
from agentlab.course.shared.contracts.roles import ROLES

LAB = build_lab(__name__, [merging, running, repairing, nesting])
