"""What lab 10's notebook imports from the course."""

from agentlab.course.lab10.parts.diagnoses import diagnose
from agentlab.course.shared.blog.plots import plot_growth
from agentlab.course.shared.blog.newsroom import Newsroom
from agentlab.course.lab10.parts.desks import Desks
from agentlab.course.shared.blog.briefs import BEES
from agentlab.course.shared.blog.briefs import PROCESSES
from agentlab.course.lab10.parts import incidents
