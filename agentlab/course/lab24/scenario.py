"""What lab 24's notebook imports from the course."""

from agentlab.course.lab24.parts.workflows import AGENT
from agentlab.course.lab24.parts.workflows import CALCULATOR
from agentlab.course.lab24.parts.workflows import HTTP_TOOL
from agentlab.course.lab24.parts.workflows import IF
from agentlab.course.lab24.parts.workflows import NO_OP
from agentlab.course.lab24.parts.workflows import TRIGGER
from agentlab.course.lab24.parts.workflows import Drawing
from agentlab.course.lab24.parts.workflows import Link
from agentlab.course.lab24.parts.workflows import assemble
from agentlab.course.lab24.parts.workflows import model_node
from agentlab.course.lab24.parts.workflows import node
from agentlab.course.lab24.parts.shop import SHOP
from agentlab.course.lab24.parts.shop import respond
from agentlab.course.lab24.parts.real_n8n import RealN8n
from agentlab.course.lab24.parts.dry_run import dry_run
