"""What lab 31's notebook imports from the course."""

from agentlab.course.lab31.parts.process import WorkerProcess
from agentlab.course.lab31.parts.validation import cluster_errors, schema_errors
