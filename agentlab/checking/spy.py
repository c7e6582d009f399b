"""Stand-ins for the functions that an answer is given. They record each call."""

import inspect
from collections.abc import Callable
from typing import Any, NamedTuple

from agentlab.core import Fuse


class SpyCall(NamedTuple):
    """One call of a spy. It prints as the call was written."""

    name: str
    args: tuple[Any, ...]
    kwargs: dict[str, Any]

    def __repr__(self) -> str:
        named = (f"{key}={value!r}" for key, value in self.kwargs.items())
        return f"{self.name}({', '.join([*map(repr, self.args), *named])})"


class Spy:
    """A function that records its calls, and then hands them to `does`. Use `case.spy`."""

    def __init__(self, name: str, does: Callable[..., Any], log: list[SpyCall], fuse: Fuse) -> None:
        self.__name__, self.__signature__ = name, inspect.signature(does)
        self._does, self._log, self._fuse = does, log, fuse
        self.calls: list[SpyCall] = []

    def __repr__(self) -> str:
        return self.__name__

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        self._fuse.count()
        self.calls.append(made := self.call(*args, **kwargs))
        self._log.append(made)
        return self._does(*args, **kwargs)

    def call(self, /, *args: Any, **kwargs: Any) -> SpyCall:
        """A call to expect. An argument of `does` is the same by name as by position."""
        try:
            bound = self.__signature__.bind(*args, **kwargs)
        except TypeError as error:
            raise TypeError(f"{self.__name__}(): {error}") from None
        return SpyCall(self.__name__, bound.args, bound.kwargs)

    @property
    def received(self) -> list[Any]:
        """The first argument of each call."""
        return [next(iter([*call.args, *call.kwargs.values()]), None) for call in self.calls]
