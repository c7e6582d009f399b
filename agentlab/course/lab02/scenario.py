"""What lab 02's notebook imports from the course."""

from agentlab.course.lab02.parts.revenue import analyst_tools, open_database
from agentlab.course.lab02.roles.analyst import runs_on
from agentlab.course.shared.react_steps import (
    Action,
    FinalAnswer,
    OutOfSteps,
    plan_prompt,
    react_prompt,
    run_tool,
)
