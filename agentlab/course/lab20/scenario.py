"""What lab 20's notebook imports from the course."""

from agentlab.course.lab20.parts.real_parlant import on_parlant
from agentlab.course.lab20.parts.playbook import Guideline
from agentlab.course.lab20.parts.playbook import Reading
from agentlab.course.lab20.parts.playbook import BOUNDARY
from agentlab.course.lab20.parts.playbook import HANG_UP
from agentlab.course.lab20.parts.playbook import PAUSE
from agentlab.course.lab20.parts.playbook import REDIRECT
from agentlab.course.lab20.parts.playbook import MATCHING
from agentlab.course.lab20.parts.simulator import SalesCall
from agentlab.course.lab20.parts.simulator import read
from agentlab.course.lab20.parts.playbook import PRICE
from agentlab.course.lab20.parts.playbook import Customer
from agentlab.course.lab20.parts.playbook import Exchange
from agentlab.course.lab20.parts.playbook import long_call
from agentlab.course.lab20.parts.playbook import prompt
from agentlab.course.lab20.parts.chat import sales_chat
