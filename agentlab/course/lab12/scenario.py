"""What lab 12's notebook imports from the course."""

from agentlab.course.lab12.parts.event_tap import Tap
from agentlab.course.lab12.parts.project_events import (
    Approved,
    Checked,
    IssueLabelled,
    IssueOpened,
    Planned,
    PostFailed,
    Pushed,
    Rejected,
    Reported,
    Requested,
    TimedOut,
    Written,
)
from agentlab.course.lab12.parts.release_notes import (
    PROMPTS,
    Editor,
    commits,
    forgetful,
    plot_tokens,
)
from agentlab.course.lab12.parts.release_process import connect, has_grpc, second_process
