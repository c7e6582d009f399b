"""What lab 20's notebook imports from the course."""

from agentlab.course.lab20.parts.chat import sales_chat
from agentlab.course.lab20.parts.playbook import (
    BOUNDARY,
    HANG_UP,
    MATCHING,
    PAUSE,
    PRICE,
    REDIRECT,
    Customer,
    Exchange,
    Guideline,
    Reading,
    long_call,
    prompt,
)
from agentlab.course.lab20.parts.real_parlant import on_parlant
from agentlab.course.lab20.parts.simulator import SalesCall, read
