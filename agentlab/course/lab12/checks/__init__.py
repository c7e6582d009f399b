"""Lab 12's checks."""

from agentlab.course.lab12.checks.chain import notifier, pipeline
from agentlab.course.lab12.checks.fan import collector, workers
from agentlab.course.lab_folder import build_lab

LAB = build_lab(__name__, [pipeline, workers, collector, notifier])
