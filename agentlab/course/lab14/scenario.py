"""What lab 14's notebook imports from the course."""

from agentlab.course.lab14.parts.views import audit
from agentlab.course.lab14.parts.views import findings_table
from agentlab.course.lab14.parts.views import timeline
from agentlab.course.lab14.parts.shop import LOGIN
from agentlab.course.lab14.parts.shop import ORDERS
from agentlab.course.lab14.parts.shop import SHOP
from agentlab.course.lab14.parts.shop import STOCK
from agentlab.course.lab14.roles.faults import claims
from agentlab.course.lab14.roles.faults import invents_finding
from agentlab.course.lab14.roles.faults import is_down
