"""What lab 13's notebook imports from the course."""

from agentlab.course.lab13.parts.kitchen import Ballot, Kitchen, MenuCard
from agentlab.course.lab13.parts.views import turns
from agentlab.course.lab13.roles import never_satisfied
from agentlab.course.shared.reservations import Restaurant, fails_after_booking
