"""Lab 10's checks."""

from agentlab.checking import Lab, Question
from agentlab.course.lab10.checks.loops import handoffs, rework
from agentlab.course.lab10.checks.messages import compaction, completion
from agentlab.course.lab_folder import build_lab
from agentlab.course.shared.blog.roles import ROLES

LAB = build_lab(__name__, [rework, completion, compaction, handoffs])
