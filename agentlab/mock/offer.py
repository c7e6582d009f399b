"""The models that one address serves."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from agentlab.core import Model, ModelError


@dataclass(frozen=True)
class Offer:
    models: Mapping[str, Model]
    aliases: Mapping[str, str] = field(default_factory=dict)  # another name, and whose it is
    any_name: Model | None = None  # answers to every other name
    embeds_by_any_name: bool = False  # only a mock may: a tape must not pass them off as real

    @property
    def names(self) -> list[str]:
        return sorted({*self.models, *self.aliases})

    def find(self, name: str) -> Model:
        if model := self.models.get(self.aliases.get(name, name)) or self.any_name:
            return model
        raise no_such_model(name, self.names)


def no_such_model(name: str, known: Iterable[str]) -> ModelError:
    message = f"There is no model {name!r}. Use one of: {', '.join(sorted(known))}."
    return ModelError(message, status=404, code="model_not_found")
