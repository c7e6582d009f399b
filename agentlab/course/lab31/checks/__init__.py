"""Lab 31's checks."""

from agentlab.course.lab31.checks.deployment import manifest
from agentlab.course.lab31.checks.probe import liveness
from agentlab.course.lab31.checks.signals import shutdown
from agentlab.course.lab31.checks.worker_loop import loop
from agentlab.course.lab_folder import build_lab

LAB = build_lab(__name__, [loop, liveness, shutdown, manifest])
