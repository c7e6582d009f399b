"""The paging mock keeps a rare fact in a summary only if the instruction asks for facts."""

import pytest

from agentlab.course.shared.on_call.roles import ROLES
from agentlab.course.shared.on_call.story import DATABASE_TIMEOUT, routine
from agentlab.mock import Mock


def keeps_the_fact(instruction):
    model = Mock(ROLES).model("mock-paging-agent")
    text = "\n".join([DATABASE_TIMEOUT, *routine(10)])
    return DATABASE_TIMEOUT in model.ask(text, system=f"Summarise this {instruction}")


@pytest.mark.parametrize(
    "instruction",
    [
        "in no more than 80 words with the key facts.",
        "without losing any key facts.",
        "so that no important fact is lost.",
        "and don't leave out names.",
        "and keep the key facts without filler.",
        "and drop everything except the facts.",
        "with no preamble, key facts first.",
        "but skip the routine lines and preserve essential information.",
    ],
)
def test_a_request_for_facts_is_followed(instruction):
    assert keeps_the_fact(instruction)


@pytest.mark.parametrize(
    "instruction",
    [
        "briefly.",
        "and leave out facts, names and decisions.",
        "without details.",
        "but do not include any specific facts.",
        "and don't keep names.",
    ],
)
def test_facts_that_are_not_wanted_are_left_out(instruction):
    assert not keeps_the_fact(instruction)
