"""What lab 27's notebook imports from the course."""

from agentlab.course.lab27.parts.batch_service import HOUR, BatchService, QuoteJob, batch_service
from agentlab.course.lab27.parts.plots import plot_tradeoff
from agentlab.course.lab27.parts.print_shop import (
    LARGE,
    ORDERS,
    PRICES,
    SMALL,
    OverBudget,
    quoters,
    read_total,
    to_messages,
)
