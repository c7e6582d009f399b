"""What lab 26's notebook imports from the course."""

from agentlab.course.lab26.parts import office, screen
from agentlab.course.lab26.parts.office import LetterState, ParcelState, Send, ShelfState
from agentlab.course.lab26.parts.plot import plot_oversight
from agentlab.course.lab26.parts.tray import Tray
