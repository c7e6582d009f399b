"""What lab 01's notebook imports from the course."""

from agentlab.course.lab01.parts.office import MAPPED_MINUTES
from agentlab.course.lab01.parts.office import best_step
from agentlab.course.lab01.parts.office import deliver
from agentlab.course.lab01.parts.office import distance
from agentlab.course.lab01.parts.office import draw
from agentlab.course.lab01.parts.colleagues import run_agent
from agentlab.course.lab01.parts.adverts import Polished
from agentlab.course.lab01.parts.adverts import edit_advert
from agentlab.course.lab01.parts.adverts import grade_advert
