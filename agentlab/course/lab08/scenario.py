"""What lab 08's notebook imports from the course."""

from agentlab.course.lab08.parts.help_desk import Provider, tickets
from agentlab.course.lab08.parts.plots import plot_arrivals, plot_calls, plot_waits
