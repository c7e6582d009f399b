"""What lab 08's notebook imports from the course."""

from agentlab.course.lab08.parts.plots import plot_arrivals
from agentlab.course.lab08.parts.plots import plot_calls
from agentlab.course.lab08.parts.plots import plot_waits
from agentlab.course.lab08.parts.help_desk import Provider
from agentlab.course.lab08.parts.help_desk import tickets
