"""The pytest fixture. pytest loads this in every run, so it imports the kit only when used."""

from collections.abc import Generator, Iterator
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from agentlab.testing import AgentlabMock

FIXTURE = "agentlab_mock"
KIT = pytest.StashKey["AgentlabMock"]()


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("agentlab").addoption(
        "--record-tapes",
        action="store_true",
        help="Record the tapes of agentlab_mock afresh, from the model that AGENTLAB_MODEL names.",
    )


@pytest.fixture
def agentlab_mock(request: pytest.FixtureRequest) -> Iterator["AgentlabMock"]:
    """Points every OpenAI and Anthropic client at a mock model, for one test."""
    from agentlab.testing import AgentlabMock

    with AgentlabMock(record=request.config.getoption("--record-tapes")) as kit:
        request.node.stash[KIT] = kit
        yield kit
    del request.node.stash[KIT]


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector: pytest.Collector) -> Generator[None, Any, Any]:
    """An agent may make its client when it is imported, which is before any fixture runs."""
    if isinstance(collector, pytest.Module) and FIXTURE.encode() in collector.path.read_bytes():
        from agentlab.testing import redirected

        with redirected():
            return (yield)
    return (yield)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item: pytest.Item) -> Generator[None, Any, Any]:
    report = yield
    if report.failed and KIT in item.stash:
        report.sections.append(("Trace of the model's calls", item.stash[KIT].report()))
    return report
