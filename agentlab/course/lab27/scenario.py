"""What lab 27's notebook imports from the course."""

from agentlab.course.lab27.parts.batch_service import BatchService
from agentlab.course.lab27.parts.batch_service import QuoteJob
from agentlab.course.lab27.parts.print_shop import read_total
from agentlab.course.lab27.parts.print_shop import OverBudget
from agentlab.course.lab27.parts.print_shop import quoters
from agentlab.course.lab27.parts.print_shop import to_messages
from agentlab.course.lab27.parts.print_shop import LARGE
from agentlab.course.lab27.parts.print_shop import ORDERS
from agentlab.course.lab27.parts.print_shop import PRICES
from agentlab.course.lab27.parts.print_shop import SMALL
from agentlab.course.lab27.parts.plots import plot_tradeoff
from agentlab.course.lab27.parts.batch_service import HOUR
from agentlab.course.lab27.parts.batch_service import batch_service
