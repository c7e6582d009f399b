"""What lab 25's notebook imports from the course."""

from agentlab.course.shared.reservations import Booking
from agentlab.course.shared.reservations import Guest
from agentlab.course.lab25.parts.conditions import DAYS
from agentlab.course.lab25.parts.conditions import OUTCOMES
from agentlab.course.lab25.parts.conditions import Contestant
from agentlab.course.lab25.parts.conditions import Result
from agentlab.course.lab25.parts.conditions import Run
from agentlab.course.lab25.parts.conditions import Trial
from agentlab.course.lab25.parts.contestants import CONTESTANTS
