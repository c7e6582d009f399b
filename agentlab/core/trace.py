"""A trace records each step of a run, so that you can see afterwards what an agent did."""

from typing import NamedTuple

from agentlab.core.usage import Usage


class Record(NamedTuple):
    """One event. `kind` is prompt, reply, error, tool, node or edge, or a word of your own."""

    kind: str
    sender: str
    receiver: str
    content: object = ""  # anything; it is converted to text only for display
    usage: Usage | None = None
    seconds: float = 0.0

    @property
    def route(self) -> str:
        """The sender and the receiver, if there is one, as `sender → receiver`."""
        return f"{self.sender} → {self.receiver}" if self.receiver else self.sender

    def summary(self, width: int = 100) -> str:
        """The route and the start of what was said, on one line."""
        said = " ".join(str(self.content or "")[: 4 * width].split())
        line = f"{self.route}: {said}" if said else self.route
        return line if len(line) <= width else f"{line[: width - 1]}…"


class Trace(list[Record]):
    """A list of records, oldest first. Several models and agents can share one."""

    def add(
        self,
        kind: str,
        sender: str,
        receiver: str = "",
        content: object = "",
        usage: Usage | None = None,
        seconds: float = 0.0,
    ) -> None:
        """Append a `Record` with these fields."""
        self.append(Record(kind, sender, receiver, content, usage, seconds))

    def only(self, *kinds: str) -> "Trace":
        """Return a new trace with only the records of these kinds, as in `only("reply")`."""
        return Trace(record for record in self if record.kind in kinds)

    @property
    def usage(self) -> Usage:
        """The total usage of all the records."""
        return sum((record.usage for record in self if record.usage), Usage())
