import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentlab.course.lab02.parts.parsing import parse_step
from agentlab.course.shared.react_steps import Action, FinalAnswer

AWKWARD = st.sampled_from(["}", "```", "\nObservation: 1", "Final Answer: no", '"', "é"])
values = st.recursive(
    st.none() | st.integers() | st.text(max_size=8) | AWKWARD,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(AWKWARD, inner, max_size=2),
    max_leaves=4,
)
cases = st.sampled_from(
    [str, str.lower, str.upper, "**{}**".format, lambda label: f"**{label[:-1]}**:"]
)
wrappers = st.sampled_from(["{}", "```\n{}\n```", "```text\n{}\n```\n", "Sure!\n\n{}\n"])


@given(
    name=st.sampled_from(["calculate", "getWeather", "math.factorial", "look-up"]),
    arguments=st.dictionaries(st.text(max_size=5), values, max_size=3),
    case=cases,
    indent=st.sampled_from([None, 2]),
    fence=st.sampled_from([" {}", "\n{}", "\n```json\n{}\n```", " ```{}```"]),
    after=st.sampled_from(["", '\nObservation: {"a": 1}\nFinal Answer: 1', "\nI will wait."]),
    wrapper=wrappers,
    newline=st.sampled_from(["\n", "\r\n"]),
)
def test_an_action_survives(name, arguments, case, indent, fence, after, wrapper, newline):
    written = fence.format(json.dumps(arguments, indent=indent, ensure_ascii=False))
    text = f"{case('Thought:')} Hm.\n{case('Action:')} {name}\n{case('Action Input:')}{written}"
    reply = wrapper.format(text + after).replace("\n", newline)
    assert parse_step(reply) == Action(name, arguments)


@given(st.text(min_size=1).filter(str.strip), cases, wrappers)
def test_an_answer_survives(answer, case, wrapper):
    reply = wrapper.format(f"Thought: Done.\n{case('Final Answer:')} {answer}")
    assert parse_step(reply) == FinalAnswer(answer.strip())


PIECES = ["Action:", "Action Input:", "Final Answer:", "Observation:", "\n", " ", "{", "}", "x"]


@given(st.lists(st.sampled_from([*PIECES, "```", "Action: x\nAction Input: {"])).map("".join))
def test_any_reply_gives_a_whole_step_or_a_value_error(text):
    try:
        step = parse_step(text)
    except ValueError:
        return
    assert step.text if isinstance(step, FinalAnswer) else isinstance(step.arguments, dict)


def test_an_answer_keeps_its_own_code_fence():
    answer = "Run this:\n```sql\nSELECT 1\n```"
    assert parse_step(f"Final Answer: {answer}") == FinalAnswer(answer)


def test_an_answer_built_on_an_invented_observation_is_refused():
    with pytest.raises(ValueError, match="Observation"):
        parse_step("Thought: I will look.\nObservation: 7\nFinal Answer: 7")
