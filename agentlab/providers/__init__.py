"""Real models: the client, what providers differ in, and the spending cap."""

from agentlab.providers.client import OpenAIModel
from agentlab.providers.local import LocalModel
from agentlab.providers.settings import real_model

__all__ = ["LocalModel", "OpenAIModel", "real_model"]
