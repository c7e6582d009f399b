"""Lab 07's checks."""

from agentlab.checking import Lab, Question
from agentlab.course.lab07.checks.lending import loan
from agentlab.course.lab07.checks.resuming import resume
from agentlab.course.lab07.checks.review import review
from agentlab.course.lab07.parts import loans
from agentlab.course.lab_folder import build_lab
from agentlab.course.shared.contracts import roles

LAB = build_lab(__name__, [review, resume, loan])
