from agentlab.apps.review.report import items_of
from agentlab.apps.review.running import run_build
from agentlab.builds.agents import hire
from agentlab.course.shared.contracts.documents import POLICY
from agentlab.course.shared.contracts.roles import ROLES
from agentlab.mock import Mock


def review(contract, policy=POLICY, build="graph", **faults):
    """The report's items. `faults` are by role: executor=[invents_quote()]."""
    mock = Mock(ROLES)
    models = [mock.model(name, *faults.get(name.removeprefix("mock-"), [])) for name in ROLES]
    return items_of(run_build(build, contract, hire(policy, *models)), contract, policy)
