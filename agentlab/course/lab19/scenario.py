"""What lab 19's notebook imports from the course."""

from agentlab.course.lab19.parts.ferry import Ferry, card_scanner
from agentlab.course.lab19.parts.tracing import SpanLog
from agentlab.course.shared.clients import agents_model
