"""What lab 32's notebook imports from the course."""

from agentlab.course.lab32.parts.simulation import one_at_a_time
from agentlab.course.lab32.parts.simulation import play_day
from agentlab.course.lab32.parts.simulation import slow_feeds
from agentlab.course.lab32.roles import invents_evidence
from agentlab.course.lab32.parts.practice_desk import PowerCut
from agentlab.course.lab32.parts.practice_desk import PracticeDesk
from agentlab.course.lab32.parts.day import generate_day
