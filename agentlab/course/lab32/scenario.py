"""What lab 32's notebook imports from the course."""

from agentlab.course.lab32.parts.day import generate_day
from agentlab.course.lab32.parts.practice_desk import PowerCut, PracticeDesk
from agentlab.course.lab32.parts.simulation import one_at_a_time, play_day, slow_feeds
from agentlab.course.lab32.roles import invents_evidence
