"""A small graph runtime. Read it in this order: state, wiring, runner, checkpoints, graph."""

from agentlab.graph.checkpoints import Checkpoints
from agentlab.graph.graph import Graph, Run
from agentlab.graph.runner import Pause, StepLimitError
from agentlab.graph.state import GraphError
from agentlab.graph.wiring import END, START

__all__ = ["END", "START", "Checkpoints", "Graph", "GraphError", "Pause", "Run", "StepLimitError"]
