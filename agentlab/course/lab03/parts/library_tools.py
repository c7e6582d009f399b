"""The library's tools with their schemas. Importing this loads pydantic."""

from pydantic import BaseModel, Field

from agentlab.course.lab03.parts.library import Library
from agentlab.course.lab03.parts.registry import Registry


class FindBook(BaseModel, extra="forbid"):
    title: str = Field(min_length=1)


class RenewLoan(BaseModel, extra="forbid"):
    loan_id: int
    weeks: int = Field(default=2, ge=1, le=4)


class WaiveFine(BaseModel, extra="forbid"):
    loan_id: int


def desk_tools(library: Library, kind: type[Registry] = Registry) -> Registry:
    """A registry that holds the library's three tools. `kind` may be the learner's class."""
    registry = kind()
    registry.add(library.find_book, FindBook)
    registry.add(library.renew_loan, RenewLoan)
    registry.add(library.waive_fine, WaiveFine)
    return registry
