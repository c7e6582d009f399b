"""Lab 32's checks."""

from agentlab.course.lab32.checks.filing import ticketing
from agentlab.course.lab32.checks.investigating import checking, fetching
from agentlab.course.lab32.checks.sorting import classifier, grouping, prefilter
from agentlab.course.lab_folder import build_lab

LAB = build_lab(__name__, [prefilter, grouping, classifier, fetching, checking, ticketing])
