"""What lab 02's notebook imports from the course."""

from agentlab.course.shared.react_steps import plan_prompt
from agentlab.course.shared.react_steps import react_prompt
from agentlab.course.shared.react_steps import run_tool
from agentlab.course.shared.react_steps import Action
from agentlab.course.shared.react_steps import FinalAnswer
from agentlab.course.shared.react_steps import OutOfSteps
from agentlab.course.lab02.parts.revenue import analyst_tools
from agentlab.course.lab02.parts.revenue import open_database
from agentlab.course.lab02.roles.analyst import runs_on
