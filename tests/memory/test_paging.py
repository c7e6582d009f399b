import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agentlab.core import AgentlabError, ToolCall
from agentlab.course.lab15.parts.nested_keys import puzzle, solved_by_paging, solved_in_prompt
from agentlab.course.shared.on_call.roles import ROLES
from agentlab.course.shared.on_call.story import ALERT, DATABASE_TIMEOUT, routine
from agentlab.memory import MemoryStore, PagingAgent
from agentlab.mock import Answer, Mock, Profile

LIMIT = 1_200


def model_of(role=ROLES["mock-paging-agent"], limit=LIMIT):
    """The mock refuses a prompt over its limit, so every test here also tests that."""
    return Mock({"mock": role}).model("mock", profile=Profile(limit))


def agent_on(store, **options):
    return PagingAgent(model_of(), store, LIMIT, **options)


def calling(name, arguments):
    def role(request):
        last = request.messages[-1]
        call = ToolCall("1", name, arguments)
        return last.content if last.role == "tool" else Answer(tool_calls=(call,))

    return model_of(role)


def test_an_evicted_fact_is_known_after_a_restart_but_only_by_searching(tmp_path):
    with MemoryStore(tmp_path / "m.db") as store:
        agent = agent_on(store)
        for text in [DATABASE_TIMEOUT, "My name is Noor.", "My name is now Nur.", *routine(30)]:
            agent.send(text)
        store.page_out(0, "")
    with MemoryStore(tmp_path / "m.db") as store:
        assert store.blocks()["human"] == "The user's name is Nur."
        assert "don't know" in agent_on(store, tools=[]).send(ALERT)
        assert agent_on(store).send(ALERT) == DATABASE_TIMEOUT


@settings(max_examples=15)
@given(st.lists(st.tuples(st.sampled_from(["", "Remember ", "Why "]), st.integers(0, 1500))))
def test_no_prompt_is_over_the_limit_and_no_message_is_lost(shapes):
    store = MemoryStore()
    agent, texts = agent_on(store), [opening + "abc " * words for opening, words in shapes]
    for text in texts:
        agent.send(text)
    assert [m.content for m in store.history() if m.role == "user"] == texts
    assert all(call.request.messages[1].role == "user" for call in agent.model.mock.calls)


def test_the_end_of_a_message_larger_than_the_window_can_be_found():
    agent = agent_on(MemoryStore())
    agent.send(" ".join([*routine(200), "The vault code is 7731."]))
    assert "Cut to fit" in agent.model.mock.calls[0].request.text
    assert agent.send("What is the vault code?") == "The vault code is 7731."


def test_a_long_queue_fits_a_smaller_limit_than_it_was_made_under():
    store = MemoryStore()
    roomy = PagingAgent(model_of(limit=8_192), store)
    for text in routine(80):
        roomy.send(text)
    assert agent_on(store).send("Hello.") == "Noted."
    assert len(store.queue()) < 30


def test_the_model_is_warned_before_the_first_eviction():
    agent = agent_on(MemoryStore())
    for text in routine(30):
        agent.send(text)
    requests = [call.request for call in agent.model.mock.calls]
    first_summary = next(n for n, request in enumerate(requests) if not request.tools)
    assert "Memory pressure" in requests[first_summary - 1].text
    assert "Memory pressure" not in requests[0].text


def test_a_full_block_sends_the_fact_to_the_archive():
    store = MemoryStore(block_limit=30)
    agent = agent_on(store)
    agent.send("My name is Noor.")
    agent.send("My team is payments.")
    assert store.search_archive("team") == ["The user's team is payments."]


@pytest.mark.parametrize(
    ("name", "arguments", "advice"),
    [
        ("core_memory_replace", '{"label": "human", "old": "x", "new": "y"}', "exactly once"),
        ("core_memory_append", '{"label": "pet", "content": "y"}', "persona, human"),
        ("core_memory_append", "{", "not JSON"),
        ("forget", "{}", "conversation_search"),
    ],
)
def test_a_bad_call_comes_back_as_advice(name, arguments, advice):
    assert advice in PagingAgent(calling(name, arguments), MemoryStore(), LIMIT).send("Go")


def test_endless_tool_calls_and_an_oversized_core_are_errors():
    endless = model_of(lambda _: Answer(tool_calls=(ToolCall("1", "x", "{}"),)))
    with pytest.raises(AgentlabError, match="max_steps"):
        PagingAgent(endless, MemoryStore(), LIMIT, max_steps=3).send("Go")
    store = MemoryStore(block_limit=9_000)
    store.set_block("human", "x" * 9_000)
    with pytest.raises(AgentlabError, match="archival"):
        agent_on(store).send("Hi")
    assert len(store.history()) == 1


DIES = """
import os, sys
from agentlab.course.shared.on_call.roles import ROLES
from agentlab.course.shared.on_call.story import routine
from agentlab.memory import MemoryStore, PagingAgent
from agentlab.mock import Mock

store = MemoryStore(sys.argv[1])
write = getattr(store, sys.argv[2])
setattr(store, sys.argv[2], lambda *args: (write(*args), os._exit(9)))
agent = PagingAgent(Mock(ROLES).model("mock-paging-agent"), store, 1200)
for text in [*routine(int(sys.argv[3])), "My name is Noor."]:
    print(text, flush=True)
    agent.send(text)
"""


@pytest.mark.parametrize(("during", "turns"), [("page_out", 40), ("set_block", 2)])
def test_a_kill_loses_no_message_and_leaves_no_half_edit(tmp_path, during, turns):
    command = [sys.executable, "-c", DIES, tmp_path / "m.db", during, str(turns)]
    run = subprocess.run(command, capture_output=True, text=True)
    assert run.returncode == 9, run.stderr
    with MemoryStore(tmp_path / "m.db") as store:
        assert [m.content for m in store.history() if m.role == "user"] == run.stdout.splitlines()
        assert (store.blocks()["human"], store.history()[-1].role) == ("", "user")
        assert agent_on(store).send("My name is Noor.") == "Noted."


def test_paging_follows_nested_keys_that_do_not_fit_in_the_prompt():
    task = puzzle(depth=4, seed=0)
    assert solved_by_paging(model_of(), task, LIMIT)
    assert not solved_in_prompt(model_of(), task, LIMIT)
    assert solved_in_prompt(model_of(limit=8_192), task, 8_192)
