"""What lab 12's notebook imports from the course."""

from agentlab.course.lab12.parts.release_process import connect
from agentlab.course.lab12.parts.release_process import has_grpc
from agentlab.course.lab12.parts.release_process import second_process
from agentlab.course.lab12.parts.project_events import PostFailed
from agentlab.course.lab12.parts.project_events import Reported
from agentlab.course.lab12.parts.project_events import TimedOut
from agentlab.course.lab12.parts.project_events import Checked
from agentlab.course.lab12.parts.project_events import Pushed
from agentlab.course.lab12.parts.release_notes import plot_tokens
from agentlab.course.lab12.parts.project_events import Requested
from agentlab.course.lab12.parts.project_events import Written
from agentlab.course.lab12.parts.project_events import Approved
from agentlab.course.lab12.parts.project_events import Planned
from agentlab.course.lab12.parts.project_events import Rejected
from agentlab.course.lab12.parts.release_notes import PROMPTS
from agentlab.course.lab12.parts.release_notes import Editor
from agentlab.course.lab12.parts.release_notes import commits
from agentlab.course.lab12.parts.release_notes import forgetful
from agentlab.course.lab12.parts.project_events import IssueLabelled
from agentlab.course.lab12.parts.project_events import IssueOpened
from agentlab.course.lab12.parts.event_tap import Tap
