"""What can happen in a small software project. An event is a fact, named in the past tense."""

from dataclasses import dataclass


# Topic type "issue". The topic's source is the repository.
@dataclass(frozen=True)
class IssueOpened:
    number: int
    title: str


@dataclass(frozen=True)
class IssueLabelled:
    number: int
    title: str
    label: str


@dataclass(frozen=True)
class PostFailed:
    number: int


# Topic type "release". The topic's source is the version.
@dataclass(frozen=True)
class Requested:
    commits: str


@dataclass(frozen=True)
class Planned:
    outline: str


@dataclass(frozen=True)
class Written:
    outline: str
    draft: str


@dataclass(frozen=True)
class Approved:
    draft: str


@dataclass(frozen=True)
class Rejected:
    reason: str


RELEASE_EVENTS = (Requested, Planned, Written, Approved, Rejected)


# Topic type "pull". The topic's source is the pull request.
@dataclass(frozen=True)
class Pushed:
    patch: str


@dataclass(frozen=True)
class Checked:
    name: str
    passed: bool


@dataclass(frozen=True)
class TimedOut:
    pass


@dataclass(frozen=True)
class Reported:
    failed: list[str]
    missing: list[str]
