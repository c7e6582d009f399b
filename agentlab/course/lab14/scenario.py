"""What lab 14's notebook imports from the course."""

from agentlab.course.lab14.parts.shop import LOGIN, ORDERS, SHOP, STOCK
from agentlab.course.lab14.parts.views import audit, findings_table, timeline
from agentlab.course.lab14.roles.faults import claims, invents_finding, is_down
