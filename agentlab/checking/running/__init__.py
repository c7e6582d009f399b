"""Grade one notebook by running it in a kernel of its own.

The modules here run in the grader's process. Those in `inside` run in the processes it starts.
"""

from agentlab.checking.running.companions import MAX_COMPANION_BYTES
from agentlab.checking.running.grader import Grader
from agentlab.checking.running.limits import Limits
from agentlab.checking.running.notebook import MAX_NOTEBOOK_BYTES
from agentlab.checking.running.recognise import is_lab_script
from agentlab.checking.running.result import Result

__all__ = [
    "MAX_COMPANION_BYTES",
    "MAX_NOTEBOOK_BYTES",
    "Grader",
    "Limits",
    "Result",
    "is_lab_script",
]
