"""What lab 23's notebook imports from the course."""

from agentlab.course.lab23.parts.view import live
from agentlab.course.lab23.parts.view import picture
from agentlab.course.lab23.parts.greenhouse import Greenhouse
from agentlab.course.lab23.parts.greenhouse import Refusal
from agentlab.course.lab23.parts.chat import Chat
