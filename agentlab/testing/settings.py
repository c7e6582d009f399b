"""Point the settings that clients read by themselves at the mock."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from agentlab.core import Endpoint, ModelError
from agentlab.mock.offer import Offer
from agentlab.mock.serving import publish
from agentlab.support.quiet import quiet_frameworks


class CurrentTest:
    """All tests share one address, since a client that is made at import keeps its address."""

    offer: Offer | None = None

    def __call__(self) -> Offer:
        if self.offer is None:
            raise ModelError(
                "This client points at agentlab's mock, but no test is using it now. "
                "Add `agentlab_mock` to the arguments of the test.",
                code="no_test_running",
            )
        return self.offer


current = CurrentTest()


@contextmanager
def redirected() -> Iterator[Endpoint]:
    """Clients that are made inside this block call the mock of whichever test is running."""
    before = dict(os.environ)
    quiet_frameworks()
    at = publish(current, "mock")
    for name in ("OPENAI", "AGENTLAB"):
        os.environ.update({f"{name}_BASE_URL": at.base_url, f"{name}_API_KEY": at.api_key})
    root = at.base_url.removesuffix("/v1")
    os.environ.update(
        OPENAI_API_BASE=at.base_url,  # LlamaIndex and LangChain
        ANTHROPIC_BASE_URL=root,
        ANTHROPIC_API_URL=root,  # LangChain
        ANTHROPIC_API_KEY=at.api_key,
        AGENTLAB_MODEL=at.model,
        AGENTLAB_INPUT_PRICE="0",
        AGENTLAB_OUTPUT_PRICE="0",
    )
    os.environ.pop("ANTHROPIC_AUTH_TOKEN", None)
    ours = {name for name, _ in before.items() ^ os.environ.items()}
    try:
        yield at
    finally:
        for name in ours:
            os.environ.pop(name, None)
        os.environ.update({name: before[name] for name in ours & before.keys()})
