"""The mock models of this part, by name."""

from agentlab.checking import Case
from agentlab.course.shared.mocking import mock_in
from agentlab.course.lab01.parts.adverts import advert_editor, advert_grader
from agentlab.course.lab02.roles.analyst import analyst
from agentlab.course.lab01.parts.colleagues import advert_agent, clerk
from agentlab.course.lab01.roles.interviewer import asks_questions, interviewer
from agentlab.course.lab03.roles import librarian
from agentlab.course.lab01.roles.recruiter import recruiter
from agentlab.mock import Mock, Role
from agentlab.mock.sharing import calls_added_tools

ROLES: dict[str, Role] = {
    "mock-recruiter": calls_added_tools(recruiter),
    "mock-advert-editor": advert_editor,
    "mock-advert-grader": advert_grader,
    "mock-advert-agent": advert_agent,
    "mock-payroll-clerk": clerk,
    "mock-revenue-analyst": analyst,
    "mock-interviewer": calls_added_tools(interviewer, is_own=asks_questions),
    "mock-librarian": librarian,
}


def mock_for(case: Case) -> Mock:
    """Models whose calls land in the case's trace and count against its fuse."""
    seed = case.rng.randrange(10**6)
    return mock_in(case, ROLES, seed)
