"""The parts that every agent is made of.

A good order to read them in is `messages`, `model`, `tools`, `usage` and `trace`. Then `errors`
and `clock` help with failures and waiting, and `wire` and `endpoint` connect to real providers.
"""

from agentlab.core.clock import Clock, VirtualClock
from agentlab.core.endpoint import Endpoint
from agentlab.core.errors import AgentlabError, ModelError
from agentlab.core.messages import Message, ToolCall, assistant, system, tool_result, user
from agentlab.core.model import Model, Reply, Request, Stream
from agentlab.core.tools import Tool, ToolError, ToolSpec, tool
from agentlab.core.trace import Record, Trace
from agentlab.core.usage import Fuse, Meter, Price, Usage, count_tokens
from agentlab.support.virtual_loop import Deadlock

__all__ = [
    "AgentlabError",
    "Clock",
    "Deadlock",
    "Endpoint",
    "Fuse",
    "Message",
    "Meter",
    "Model",
    "ModelError",
    "Price",
    "Record",
    "Reply",
    "Request",
    "Stream",
    "Tool",
    "ToolCall",
    "ToolError",
    "ToolSpec",
    "Trace",
    "Usage",
    "VirtualClock",
    "assistant",
    "count_tokens",
    "system",
    "tool",
    "tool_result",
    "user",
]
