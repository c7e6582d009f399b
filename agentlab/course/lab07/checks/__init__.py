"""Lab 07's checks."""

from agentlab.course.lab07.checks.lending import loan
from agentlab.course.lab07.checks.resuming import resume
from agentlab.course.lab07.checks.review import review
from agentlab.course.lab_folder import build_lab

LAB = build_lab(__name__, [review, resume, loan])
