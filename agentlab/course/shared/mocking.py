"""The mock models of a check."""

from collections.abc import Mapping

from agentlab.checking import Case
from agentlab.mock import Mock, Role


def mock_in(case: Case, roles: Mapping[str, Role], seed: int = 0) -> Mock:
    """Models whose calls land in the case's trace, run on its clock and count against its fuse."""
    return Mock(roles, seed=seed, trace=case.trace, clock=case.clock, fuse=case.fuse)
