"""Old names go on working, for older notebooks and programs. moved.toml lists them."""

import importlib
import pkgutil
import sys
import tomllib
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType
from typing import Any

_TABLE = tomllib.loads(Path(__file__).with_name("moved.toml").read_text(encoding="utf-8"))
MODULES, NAMES = (
    {f"agentlab.{old}": f"agentlab.{new}" for old, new in _TABLE[kind].items()}
    for kind in ("modules", "names")
)
GONE = {f"agentlab.{package}" for package in _TABLE["gone"]}
MOVED = MODULES | NAMES
SPLIT = {name.rpartition(".")[0] for name in NAMES}


def new_name(name: str) -> str:
    """What a dotted name is called today."""
    if name in MOVED or "." not in name:
        return MOVED.get(name, name)
    parent, _, last = name.rpartition(".")
    return f"{new_name(parent)}.{last}"


def new_names(name: str) -> set[str]:
    """Where everything that was under a dotted name is today."""
    return {new_name(name), *(new for old, new in MOVED.items() if old.startswith(f"{name}."))}


def old_names_of(module: str) -> Callable[[str], Any]:
    """A module's `__getattr__`, which finds what it once held."""

    def find(name: str) -> Any:
        old = f"{module}.{name}"
        if old in NAMES:
            return pkgutil.resolve_name(NAMES[old])
        if old in MODULES:
            return importlib.import_module(old)
        if module in MODULES:
            return getattr(importlib.import_module(MODULES[module]), name)
        raise AttributeError(f"module {module!r} has no attribute {name!r}")

    return find


class Forwarder:
    """An import hook. An old name gives the very same objects, so that no state exists twice.

    It must be first on `sys.meta_path`, or Python would run a moved package's files again.
    """

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        if name in GONE or (name.startswith("agentlab.") and new_name(name) != name):
            return ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]
        return None

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        old = module.__name__
        if old in GONE:
            vars(module)["__getattr__"] = old_names_of(old)
            return
        new = importlib.import_module(new_name(old))
        if old in SPLIT or any(child.startswith(f"{old}.") for child in MODULES):
            # A stand-in, so that its old names do not appear in the new module.
            left = [name.rpartition(".")[2] for name in NAMES if name.rpartition(".")[0] == old]
            public = [n for n in (*getattr(new, "__all__", vars(new)), *left) if n[0] != "_"]
            vars(module).update(__getattr__=old_names_of(old), __all__=public)
        else:
            sys.modules[old] = new
