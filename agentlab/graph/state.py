"""The state is a TypedDict. A node returns an update: only the keys that it changes."""

import operator
import sys
from collections.abc import Callable, Iterable, Mapping
from copy import copy
from typing import Any, NotRequired, Required, get_args, get_origin, get_type_hints

from agentlab.core import AgentlabError

State = dict[str, Any]
Update = Mapping[str, Any]


class GraphError(AgentlabError):
    """A mistake in a graph's wiring, in an update, or in the use of a session."""


class Schema:
    """A state's keys, with their types and reducers.

    A *reducer* is a function that combines a key's old value with a new one. A key gets one
    through its type, as in `Annotated[list[str], operator.add]`.
    """

    def __init__(self, state_type: type) -> None:
        if not hasattr(state_type, "__required_keys__"):
            raise GraphError(f"A graph's state is a TypedDict class, not {state_type!r}.")
        self.name, self.types = state_type.__name__, get_type_hints(state_type)
        self.reducers: dict[str, Callable[[Any, Any], Any]] = {}
        for key, hint in get_type_hints(state_type, include_extras=True).items():
            if get_origin(hint) in (Required, NotRequired):
                (hint,) = get_args(hint)
            for reducer in filter(callable, getattr(hint, "__metadata__", ())):
                self.reducers[key] = reducer

    def start(self, given: Update) -> State:
        """Return the first state. A collection with a reducer starts empty unless it is given."""
        kinds = {key: get_origin(self.types[key]) or self.types[key] for key in self.reducers}
        empty = {key: kind() for key, kind in kinds.items() if kind in (list, dict, set, tuple)}
        return {**empty, **self.select(given)}

    def select(self, update: Update) -> State:
        """Return the part of `update` whose keys belong to this state."""
        return {key: value for key, value in update.items() if key in self.types}

    def check(self, update: object, author: str) -> State:
        """Return a copy of the update. Raise GraphError, naming `author`, for an unknown key."""
        if not isinstance(update, dict):
            raise GraphError(f"{author} gave {update!r:.60}. Give a dict of the keys to change.")
        for key in update:
            if key not in self.types:
                keys = ", ".join(self.types)
                raise GraphError(f"{author} uses {key!r}, but the keys of {self.name} are: {keys}.")
        return dict(update)

    def merge(self, state: State, updates: Iterable[Update]) -> None:
        """Apply the updates to `state`, in place and in order.

        A key with a reducer becomes reducer(old, new). Any other key is replaced.
        """
        for update in updates:
            for key, new in update.items():
                reducer = self.reducers.get(key)
                if reducer is None or key not in state:
                    state[key] = new
                elif reducer is operator.add and type(new) is list and _is_own_list(state, key):
                    state[key] += new  # old + new would copy the whole list at every step
                else:
                    try:
                        state[key] = reducer(copy(state[key]), new)
                    except TypeError as error:
                        raise GraphError(
                            f"The reducer of {key!r} cannot take {new!r:.60}: {error}. "
                            "An update has the type of its key, so a list takes [item]."
                        ) from error


def _is_own_list(state: State, key: str) -> bool:
    """Whether only the state (and this call) holds the list, so that nobody sees it change."""
    return type(state[key]) is list and sys.getrefcount(state[key]) == 2
