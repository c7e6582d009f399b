"""What lab 26's notebook imports from the course."""

from agentlab.course.lab26.parts.tray import Tray
from agentlab.course.lab26.parts.plot import plot_oversight
from agentlab.course.lab26.parts.office import LetterState
from agentlab.course.lab26.parts.office import ParcelState
from agentlab.course.lab26.parts.office import Send
from agentlab.course.lab26.parts.office import ShelfState
from agentlab.course.lab26.parts import office
from agentlab.course.lab26.parts import screen
