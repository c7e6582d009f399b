"""What lab 29's notebook imports from the course."""

from agentlab.course.lab29.parts.shop import ShopOrder
from agentlab.course.lab29.parts.shop import open_shop
from agentlab.course.lab29.parts.shop import serve
from agentlab.course.lab29.parts.shop import FALLBACK
from agentlab.course.lab29.parts.shop import IN_JSON
from agentlab.course.lab29.parts.shop import IN_PROSE
from agentlab.course.lab29.parts.shop import PAGES
from agentlab.course.lab29.parts.shop import SENTENCES
from agentlab.course.lab29.parts import examples
