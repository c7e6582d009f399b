"""What lab 29's notebook imports from the course."""

from agentlab.course.lab29.parts import examples
from agentlab.course.lab29.parts.shop import (
    FALLBACK,
    IN_JSON,
    IN_PROSE,
    PAGES,
    SENTENCES,
    ShopOrder,
    open_shop,
    serve,
)
