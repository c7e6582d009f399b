"""The mock models of this part, by name."""

from agentlab.checking import Case
from agentlab.course.mocking import mock_in
from agentlab.course.one_agent.adverts import advert_editor, advert_grader
from agentlab.course.one_agent.analyst import analyst
from agentlab.course.one_agent.colleagues import advert_agent, clerk
from agentlab.course.one_agent.interviewer import asks_questions, interviewer
from agentlab.course.one_agent.librarian import librarian
from agentlab.course.one_agent.recruiter import recruiter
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
