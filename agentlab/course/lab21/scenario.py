"""What lab 21's notebook imports from the course."""

from agentlab.course.lab21.parts.library import library_url
from agentlab.course.lab21.parts.saving import save_server
from agentlab.course.shared.jsonrpc_wire import Tap
