"""What the first crew of a process loads and builds. A grader imports this once for a class."""

import importlib

from openai.types.chat import ChatCompletion

from agentlab.apps.clients import crewai_llm
from agentlab.core import Endpoint

for module in (
    "agentlab.mock.http.server",
    "agentlab.mock.serving",
    "crewai.hooks.contexts",
    "crewai.skills.tool",
    "httpcore",
    "openai.resources",
):
    importlib.import_module(module)

ChatCompletion.model_rebuild()
crewai_llm(Endpoint("unused", "http://127.0.0.1", "unused"))  # builds its classes; calls nothing
