"""AutoGen only logs an agent's exception. This lets a check get the exception itself."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def logged_errors() -> Iterator[list[BaseException]]:
    """Collect the exceptions that the runtime logs, instead of printing their tracebacks."""
    errors: list[BaseException] = []

    def keep(record: logging.LogRecord) -> bool:
        if record.exc_info and record.exc_info[1]:
            errors.append(record.exc_info[1])
        return not record.exc_info

    logger = logging.getLogger("autogen_core")
    logger.addFilter(keep)
    try:
        yield errors
    finally:
        logger.removeFilter(keep)
