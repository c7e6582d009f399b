"""The settings that a framework needs to connect to a model."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Endpoint:
    """The three settings that every OpenAI-compatible client takes. `base_url` ends in /v1."""

    model: str
    base_url: str
    api_key: str = field(repr=False)
