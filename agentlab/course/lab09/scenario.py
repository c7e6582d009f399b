"""What lab 09's notebook imports from the course."""

from agentlab.course.shared.blog.plots import plot_costs
from agentlab.course.shared.blog.plots import plot_growth
from agentlab.course.shared.blog.newsroom import BALLOT
from agentlab.course.shared.blog.newsroom import Newsroom
from agentlab.course.shared.blog.briefs import BEES
from agentlab.course.shared.blog.agents import Agent
from agentlab.course.shared.blog.agents import Team
