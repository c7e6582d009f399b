"""What lab 09's notebook imports from the course."""

from agentlab.course.shared.blog.agents import Agent, Team
from agentlab.course.shared.blog.briefs import BEES
from agentlab.course.shared.blog.newsroom import BALLOT, Newsroom
from agentlab.course.shared.blog.plots import plot_costs, plot_growth
