"""What lab 24's notebook imports from the course."""

from agentlab.course.lab24.parts.dry_run import dry_run
from agentlab.course.lab24.parts.real_n8n import RealN8n
from agentlab.course.lab24.parts.shop import SHOP, respond
from agentlab.course.lab24.parts.workflows import (
    AGENT,
    CALCULATOR,
    HTTP_TOOL,
    IF,
    NO_OP,
    TRIGGER,
    Drawing,
    Link,
    assemble,
    model_node,
    node,
)
