"""Lab 03's lending library, and the types that its tools are run with."""

from dataclasses import dataclass, field

from agentlab.core import ToolError

TITLES = ("Frankenstein", "Middlemarch", "The Time Machine", "The Secret Garden")


@dataclass(frozen=True)
class Result:
    """How a tool call went: its output, or the error that stopped it."""

    output: str = ""
    error: Exception | None = None

    @property
    def text(self) -> str:
        """What to tell the model."""
        return self.output if self.error is None else f"Error: {self.error}"


class GaveUp(Exception):
    """The agent cannot finish, and a person should know why."""


@dataclass
class Library:
    weeks_left: dict[int, int] = field(default_factory=lambda: {17: 0, 23: 1})  # by loan
    waived: list[int] = field(default_factory=list)
    online: bool = True

    def find_book(self, title: str) -> list[str]:
        """Search the catalogue for a book."""
        self._connect()
        return [known for known in TITLES if title.casefold() in known.casefold()]

    def renew_loan(self, loan_id: int, weeks: int) -> str:
        """Renew a loan for some weeks."""
        self._find(loan_id)
        self.weeks_left[loan_id] += weeks
        return f"Loan {loan_id} has {self.weeks_left[loan_id]} weeks left."

    def waive_fine(self, loan_id: int) -> str:
        """Waive the fine on a loan."""
        self._find(loan_id)
        self.waived.append(loan_id)
        return f"The fine on loan {loan_id} is waived."

    def _find(self, loan_id: int) -> None:
        self._connect()
        if loan_id not in self.weeks_left:
            raise ToolError(f"There is no loan {loan_id}. Ask the reader for the number.")

    def _connect(self) -> None:
        if not self.online:
            raise ConnectionError("the library's database is down")
