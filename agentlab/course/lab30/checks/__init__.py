"""Lab 30's checks."""

from agentlab.course.lab30.checks.chat_span import chat
from agentlab.course.lab30.checks.regression import gate
from agentlab.course.lab30.checks.scores import scoring
from agentlab.course.lab30.checks.trajectory import route
from agentlab.course.lab_folder import build_lab

LAB = build_lab(__name__, [chat, route, scoring, gate])
