"""Lab 12's checks."""

from agentlab.checking import Lab, Question
from agentlab.course.lab12.checks.chain import notifier, pipeline
from agentlab.course.lab12.checks.fan import collector, workers
from agentlab.course.lab12.parts.release_notes import ROLES
from agentlab.course.lab_folder import build_lab

LAB = build_lab(__name__, [pipeline, workers, collector, notifier])
