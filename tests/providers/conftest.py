import pytest

from agentlab.providers import OpenAIModel
from agentlab.support.recent import Recent


@pytest.fixture(autouse=True)
def fresh_process(monkeypatch):
    """A port can come round again, and what was learnt about its last server must not."""
    monkeypatch.setattr(OpenAIModel, "spent", 0.0)
    monkeypatch.setattr(OpenAIModel, "_known_by_address", Recent(256))
