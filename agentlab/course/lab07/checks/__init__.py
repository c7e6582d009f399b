"""Lab 07's checks."""

from agentlab.course.lab_folder import build_lab
from agentlab.checking import Lab, Question
from agentlab.course.lab07.parts import loans
from agentlab.course.shared.contracts import roles
from agentlab.course.lab07.checks.lending import loan
from agentlab.course.lab07.checks.resuming import resume
from agentlab.course.lab07.checks.review import review


LAB = build_lab(__name__, [review, resume, loan])
