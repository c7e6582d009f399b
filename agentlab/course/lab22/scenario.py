"""What lab 22's notebook imports from the course."""

from agentlab.course.lab22.parts.college import compare_with_archive
from agentlab.course.lab22.parts.college import new_keys
from agentlab.course.lab22.parts.college import COPIED
from agentlab.course.lab22.parts.college import OWN_WORK
from agentlab.course.lab22.parts.college import Assessment
