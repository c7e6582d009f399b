"""Lab 33's checks."""

from agentlab.course.lab33.checks.graph import approval, workflow
from agentlab.course.lab33.checks.services import delegation, register
from agentlab.course.lab33.checks.survival import linking, recovery
from agentlab.course.lab_folder import build_lab

LAB = build_lab(__name__, [workflow, register, delegation, recovery, linking, approval])
