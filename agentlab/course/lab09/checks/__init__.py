"""Lab 09's checks."""

from agentlab.course.lab_folder import build_lab
from agentlab.checking import Lab, Question
from agentlab.course.shared.blog.roles import ROLES
from agentlab.course.lab09.checks.patterns import delegate, network, parallel, supervise


LAB = build_lab(__name__, [parallel, supervise, delegate, network])
