"""Lab 01's mock models."""

from agentlab.course.lab01.parts.adverts import advert_editor, advert_grader
from agentlab.course.lab01.parts.colleagues import advert_agent, clerk
from agentlab.course.lab01.roles.interviewer import asks_questions, interviewer
from agentlab.course.lab01.roles.recruiter import recruiter
from agentlab.mock import Role
from agentlab.mock.sharing import calls_added_tools

ROLES: dict[str, Role] = {
    "mock-recruiter": calls_added_tools(recruiter),
    "mock-advert-editor": advert_editor,
    "mock-advert-grader": advert_grader,
    "mock-advert-agent": advert_agent,
    "mock-payroll-clerk": clerk,
    "mock-interviewer": calls_added_tools(interviewer, is_own=asks_questions),
}
