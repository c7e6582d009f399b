"""What lab 28's notebook imports from the course."""

from agentlab.course.lab28.parts.railway import QUESTIONS
from agentlab.course.lab28.parts.views import plot_hits, sliders
