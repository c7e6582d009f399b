"""What lab 10's notebook imports from the course."""

from agentlab.course.lab10.parts import incidents
from agentlab.course.lab10.parts.desks import Desks
from agentlab.course.lab10.parts.diagnoses import diagnose
from agentlab.course.shared.blog.briefs import BEES, PROCESSES
from agentlab.course.shared.blog.newsroom import Newsroom
from agentlab.course.shared.blog.plots import plot_growth
