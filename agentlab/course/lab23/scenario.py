"""What lab 23's notebook imports from the course."""

from agentlab.course.lab23.parts.chat import Chat
from agentlab.course.lab23.parts.greenhouse import Greenhouse, Refusal
from agentlab.course.lab23.parts.view import live, picture
