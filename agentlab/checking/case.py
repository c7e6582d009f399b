"""One seeded test of an answer: the vocabulary that criteria are written in."""

import dataclasses
import inspect
import math
import random
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NoReturn, TypeVar

from agentlab.checking.spy import Spy, SpyCall
from agentlab.checking.time_limit import to_completion
from agentlab.core import Fuse, Trace, VirtualClock

LONGEST_VALUE = 600
Form = TypeVar("Form")
Kinds = type[BaseException] | tuple[type[BaseException], ...]


class Unmet(BaseException):
    """A criterion is not met. Not an Exception, so that an answer cannot swallow it."""

    def __init__(self, message: str, expected: str = "", actual: str = "") -> None:
        super().__init__(message)
        self.message, self.expected, self.actual = message, expected, actual


class Case:
    """Draw inputs from `rng`, describe them with `given`, run with `call`, judge with `expect`."""

    def __init__(self, seed: str, number: int, max_calls: int) -> None:
        self.rng = random.Random(seed)
        self.number = number  # 0, 1, 2...
        self.trace, self.clock, self.fuse = Trace(), VirtualClock(), Fuse(max_calls)
        self.calls: list[SpyCall] = []  # of all its spies, in order
        self.description = ""
        self.changed_argument = ""

    def given(self, description: str) -> None:
        """Say what the answer is about to be tried on. A failure shows it."""
        self.description = description

    def pick(self, *forms: Form) -> Form:
        """The first form in the first case, the second in the second, and so on in a circle."""
        return forms[self.number % len(forms)]

    def spy(self, name: str, does: Callable[..., Any] | None = None, *, returns: Any = None) -> Spy:
        """A function to give to the answer. It records its calls, which count against the fuse."""
        return Spy(name, does or (lambda *_, **__: returns), self.calls, self.fuse)

    def call(self, answer: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        """Call the answer, and run it to the end if it is async."""
        with self._watching(answer, args, kwargs):
            return to_completion(answer(*args, **kwargs))

    async def acall(self, answer: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        """`call`, for use inside an async criterion."""
        with self._watching(answer, args, kwargs):
            result = answer(*args, **kwargs)
            return await result if isinstance(result, Awaitable) else result

    def fail(self, message: str, expected: str = "", actual: str = "") -> NoReturn:
        raise Unmet(message, expected, actual)

    def require(self, condition: bool, message: str) -> None:
        if condition is not True:  # anything merely truthy may be an answer that agrees with all
            self.fail(message)

    def expect(self, actual: object, expected: object, message: str) -> None:
        """Fail with `message`, showing both values, unless they are the same."""
        if not same(actual, expected):
            self.fail(message, show(expected), show(actual))

    def expect_type(self, value: object, kind: type, what: str = "The result") -> None:
        if not isinstance(value, kind):
            advice = " Is a `return` missing?" if value is None else ""
            self.fail(f"{what} has the wrong type.{advice}", f"a {kind.__name__}", show(value))

    def expect_raises(
        self, kind: type[Exception], answer: Callable[..., Any], /, *args: Any, **kwargs: Any
    ) -> Exception:
        """Call the answer and return the exception that it must raise."""
        try:
            result = self.call(answer, *args, **kwargs)
        except NotImplementedError:
            raise
        except kind as error:
            return error
        name = "an exception" if kind is Exception else kind.__name__
        raise Unmet(f"It should raise {name} here.", f"raises {name}", f"returns {show(result)}")

    @contextmanager
    def expect_no(self, kind: Kinds, message: str) -> Iterator[None]:
        """Fail with `message` if the block raises `kind`. Any {error} in it is the error's text."""
        try:
            yield
        except NotImplementedError:
            raise
        except kind as error:
            self.fail(message.replace("{error}", str(error)))

    def attempt(self, kind: Kinds, answer: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        """Like `call`, but an exception of this kind is returned as the result."""
        try:
            return self.call(answer, *args, **kwargs)
        except NotImplementedError:
            raise
        except kind as error:
            return error

    def expect_calls(self, *expected: SpyCall, message: str = "It made other calls.") -> None:
        """Fail unless the spies got these calls and no others, in this order."""
        self.expect(self.calls, list(expected), message)

    def expect_unchanged(self) -> None:
        """Fail if a `call` changed a list, dict or set that it was given."""
        if self.changed_argument:
            self.fail(f"It changed {self.changed_argument}. Build a new one instead.")

    @contextmanager
    def _watching(self, answer: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Iterator[None]:
        code = answer.__code__ if inspect.isfunction(answer) else None
        names = [f"`{name}`" for name in code.co_varnames[: code.co_argcount]] if code else []
        names += map(str, range(len(names) + 1, len(args) + 1))
        arguments = dict(zip(names, args, strict=False)) | kwargs
        before = {name: _snapshot(value) for name, value in arguments.items()}
        yield
        for name, value in arguments.items():
            if before[name] != _snapshot(value):
                self.changed_argument = f"argument {name}, a {type(value).__name__}"


def same(actual: Any, expected: Any) -> bool:
    """Compare by structure, never by `actual`'s own idea of equality.

    A list matches a tuple, 2 matches 2.0, and dataclasses match by their fields, so a type
    that the learner wrote matches the package's.
    """
    if dataclasses.is_dataclass(expected) and not isinstance(expected, type):
        return dataclasses.is_dataclass(actual) and same(_fields(actual), _fields(expected))
    if isinstance(expected, Mapping):
        return (
            isinstance(actual, Mapping)
            and len(actual) == len(expected)
            and all(key in actual and same(actual[key], expected[key]) for key in expected)
        )
    if isinstance(expected, list | tuple):
        return (
            isinstance(actual, list | tuple)
            and len(actual) == len(expected)
            and all(map(same, actual, expected))
        )
    if isinstance(expected, int | float) and not isinstance(expected, bool):
        return (
            isinstance(actual, int | float)
            and not isinstance(actual, bool)
            and math.isclose(actual, expected, rel_tol=1e-12, abs_tol=1e-12)
        )
    if type(expected) is str:
        return isinstance(actual, str) and str.__eq__(expected, actual)
    return type(actual) is type(expected) and bool(expected == actual)


def show(value: object) -> str:
    text = repr(value)
    return text if len(text) <= LONGEST_VALUE else f"{text[:LONGEST_VALUE]}…"


def _fields(instance: Any) -> dict[str, Any]:
    return {field.name: getattr(instance, field.name) for field in dataclasses.fields(instance)}


def _snapshot(value: object, depth: int = 6) -> object:
    """Enough of plain containers to notice a change; anything else counts by identity."""
    if depth and type(value) is dict:
        return {key: _snapshot(item, depth - 1) for key, item in value.items()}
    if depth and type(value) is list:
        return [_snapshot(item, depth - 1) for item in value]
    if type(value) is set:
        return frozenset(value)
    return value if isinstance(value, str | int | bool) else id(value)
