"""What lab 13's notebook imports from the course."""

from agentlab.course.shared.reservations import Restaurant
from agentlab.course.lab13.parts.views import turns
from agentlab.course.lab13.roles import fails_after_booking
from agentlab.course.lab13.roles import never_satisfied
from agentlab.course.lab13.parts.kitchen import Ballot
from agentlab.course.lab13.parts.kitchen import Kitchen
from agentlab.course.lab13.parts.kitchen import MenuCard
