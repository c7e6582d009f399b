"""Simulate a process of its own for an answer. Starting a real one would make checks slow."""

import builtins
import datetime
import inspect
import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from itertools import cycle
from types import SimpleNamespace
from typing import Any

from agentlab.checking.blame import learners_line

# The functions whose results differ from one process to the next, and the unit of their offsets.
UNITS: dict[Any, int] = {hash: 1, id: 1, os.getpid: 1, time.time: 1, time.time_ns: 10**9}
PRIME = 1_000_003  # so that `hash(text) % 1000` changes too
_offsets = cycle(range(PRIME, 100 * PRIME, PRIME))


@contextmanager
def as_in_a_new_process(answer: Any) -> Iterator[None]:
    """In the block, the answer gets other values from `hash`, `id`, `os.getpid` and the clock.

    Afterwards, it loses what it added to global lists, dicts, sets and caches, or to defaults.
    """
    function = inspect.unwrap(getattr(answer, "func", answer))
    names, offset = getattr(function, "__globals__", {}), next(_offsets)
    with ExitStack() as undo:
        for value in _held_by(function, names):
            if isinstance(value, list | dict | set):
                undo.callback(_restore, value, value.copy())
            elif hasattr(type(value), "cache_clear"):
                undo.callback(value.cache_clear)
        for namespace in (vars(builtins), vars(os), vars(time), names):
            for name, value in list(namespace.items()):
                if inspect.isbuiltin(value) and value in UNITS:
                    undo.callback(namespace.__setitem__, name, value)
                    namespace[name] = _Shifted(value, offset * UNITS[value], names)
        for name, value in list(names.items()):
            if value is datetime or value is datetime.datetime:
                undo.callback(names.__setitem__, name, value)
                later = _later_datetime(offset)
                names[name] = later if value is datetime else later.datetime
        yield


@dataclass(frozen=True, eq=False)
class _Shifted:
    """Adds an offset to a function's result, but only for the learner's own code."""

    function: Callable[..., Any]
    offset: int
    learners_names: dict[str, Any]

    def __call__(self, *args: Any) -> Any:
        caller = sys._getframe(1)
        if caller.f_globals is self.learners_names or learners_line([(caller, caller.f_lineno)]):
            return self.function(*args) + self.offset
        return self.function(*args)


def _later_datetime(seconds: int) -> SimpleNamespace:
    """A copy of the datetime module, since `datetime.now` does not read `time.time`."""

    def now(tz: datetime.tzinfo | None = None) -> datetime.datetime:
        return datetime.datetime.now(tz) + datetime.timedelta(seconds=seconds)

    later = type("datetime", (datetime.datetime,), {"now": staticmethod(now)})
    return SimpleNamespace(**vars(datetime) | {"datetime": later})


def _held_by(function: Any, names: dict[str, Any]) -> list[Any]:
    """The objects in which a function could remember something between calls."""
    held = [value for name, value in names.items() if not name.startswith("__")]
    if inspect.isfunction(function):
        held += [vars(function), *vars(function).values(), *(function.__defaults__ or ())]
        held += (function.__kwdefaults__ or {}).values()
        for cell in function.__closure__ or ():
            with suppress(ValueError):  # the variable has no value yet
                held.append(cell.cell_contents)
    return held


def _restore(collection: Any, before: Any) -> None:
    if len(collection) != len(before):
        collection.clear()
        (collection.extend if isinstance(collection, list) else collection.update)(before)
