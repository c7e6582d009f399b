"""What lab 01's notebook imports from the course."""

from agentlab.course.lab01.parts.adverts import Polished, edit_advert, grade_advert
from agentlab.course.lab01.parts.colleagues import run_agent
from agentlab.course.lab01.parts.office import MAPPED_MINUTES, best_step, deliver, distance, draw
