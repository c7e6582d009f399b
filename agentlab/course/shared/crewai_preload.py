"""Load what CrewAI needs for its first run, so that a grader does it once for a whole class."""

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
