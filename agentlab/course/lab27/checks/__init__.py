"""Lab 27's checks."""

from agentlab.course.lab27.checks.batching import run_jobs
from agentlab.course.lab27.checks.budget import budget_guard
from agentlab.course.lab27.checks.routing import measure, route
from agentlab.course.lab_folder import build_lab

LAB = build_lab(__name__, [budget_guard, route, measure, run_jobs])
