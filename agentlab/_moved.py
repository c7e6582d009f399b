"""Modules that have moved. Their old names still import them, for older notebooks and programs."""

import importlib
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType

MOVED = {
    "agentlab.core.embedding": "agentlab.support.embedding",
    "agentlab.core.files": "agentlab.support.files",
    "agentlab.core.openai_model": "agentlab.providers",
    "agentlab.core.quiet": "agentlab.support.quiet",
    "agentlab.core.schemas": "agentlab.support.schemas",
    "agentlab.core.storage": "agentlab.support.storage",
    "agentlab.core.virtual_loop": "agentlab.support.virtual_loop",
    "agentlab.course.frameworks.hosting": "agentlab.support.hosting",
}


class Forwarder:
    """An import hook. An old name gives the very same module, so that no state exists twice."""

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        return ModuleSpec(name, self) if name in MOVED else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = importlib.import_module(MOVED[module.__name__])
