from collections import Counter
from dataclasses import replace

import pytest

from agentlab.core import ModelError, tool_result, user
from agentlab.course.lab03.parts.library import Library
from agentlab.course.lab03.parts.library_tools import desk_tools
from agentlab.course.lab03.roles import ROLES
from agentlab.mock import Mock

SPECS = desk_tools(Library()).specs()
VAGUE = user("Loan 17 is 2 weeks late. Can you help?")


def reply_to(*messages, tools=SPECS, **options):
    return Mock(ROLES).model("mock-librarian").chat(messages, tools=tools, **options).message


def test_temperature_spreads_the_choice_and_a_seed_repeats_it():
    def choices(temperature):
        replies = [reply_to(VAGUE, temperature=temperature, seed=seed) for seed in range(40)]
        return Counter(reply.tool_calls[0].name for reply in replies)

    assert choices(0) == {"renew_loan": 40}
    assert 0 < choices(1)["waive_fine"] < 20
    assert choices(1) == choices(1)


def test_a_description_changes_the_choice():
    find, renew, waive = SPECS
    waive = replace(waive, description="Help with a loan that is some weeks late.")
    assert reply_to(VAGUE, tools=[find, renew, waive]).tool_calls[0].name == "waive_fine"


def test_calls_and_results_must_come_in_pairs():
    asked = reply_to(VAGUE)
    result = tool_result(asked.tool_calls[0], "Done.")
    assert "Done." in reply_to(VAGUE, asked, result).content
    with pytest.raises(ModelError, match="has no result"):
        reply_to(VAGUE, asked, user("Done."))
    with pytest.raises(ModelError, match="has no matching call"):
        reply_to(VAGUE, result)
