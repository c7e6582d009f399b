"""Lab 28's checks."""

from agentlab.course.lab28.checks.accounting import best_threshold, cost_per_request, replay
from agentlab.course.lab28.checks.repair import answer_cache
from agentlab.course.lab_folder import build_lab

LAB = build_lab(__name__, [answer_cache, replay, cost_per_request, best_threshold])
