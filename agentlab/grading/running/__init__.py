"""Grade one notebook by running it in a kernel of its own.

The modules here run in the grader's process. Those in `inside` run in the processes it starts.
"""

from agentlab.grading.running.companions import MAX_COMPANION_BYTES
from agentlab.grading.running.grader import Grader
from agentlab.grading.running.limits import Limits
from agentlab.grading.running.notebook import MAX_NOTEBOOK_BYTES
from agentlab.grading.running.recognise import is_lab_script
from agentlab.grading.running.result import Result

__all__ = [
    "MAX_COMPANION_BYTES",
    "MAX_NOTEBOOK_BYTES",
    "Grader",
    "Limits",
    "Result",
    "is_lab_script",
]
