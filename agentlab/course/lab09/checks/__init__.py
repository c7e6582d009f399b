"""Lab 09's checks."""

from agentlab.checking import Lab, Question
from agentlab.course.lab09.checks.patterns import delegate, network, parallel, supervise
from agentlab.course.lab_folder import build_lab
from agentlab.course.shared.blog.roles import ROLES

LAB = build_lab(__name__, [parallel, supervise, delegate, network])
