"""What lab 11's notebook imports from the course."""

from agentlab.course.shared.reservations import Restaurant
from agentlab.course.lab11.parts.inbox import staff
from agentlab.course.lab11.parts.back_office import Bills
from agentlab.course.lab11.parts.back_office import never_satisfied
