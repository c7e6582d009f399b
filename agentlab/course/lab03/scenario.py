"""What lab 03's notebook imports from the course."""

from agentlab.course.lab03.parts.library import GaveUp, Library, Result
from agentlab.course.lab03.parts.library_tools import desk_tools
