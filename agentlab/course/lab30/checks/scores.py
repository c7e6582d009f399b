"""Exercise 3: score a run with DeepEval's metrics."""

import json
from typing import Any

from agentlab.apps.observing import deepeval_model
from agentlab.checking import Case, Exercise
from agentlab.core import Request
from agentlab.course.lab30.scenario import DeskRun, errand
from agentlab.mock import Mock

scoring = Exercise("score_run", cases=2)


def good_run(case: Case) -> DeskRun:
    task = errand(f"B-{case.rng.randint(300, 999)}", f"{case.rng.randint(2, 28)} August")
    return DeskRun(task, f"All done, reference {case.rng.random():.6f}.", list(task.expected_calls))


def scored(answer: Any, case: Case, run: DeskRun, mark: int = 10) -> tuple[Any, str]:
    """The answer's scores, and all the text that the judge was shown."""

    def judge(request: Request) -> str:
        return json.dumps({"score": mark, "reason": "A fixed score.", "steps": ["Compare them."]})

    mock = Mock({"judge": judge}, fuse=case.fuse)
    case.given(
        f"run.calls={run.calls}\nrun.errand.expected_calls={run.errand.expected_calls}\n"
        f"the judge gives {mark} out of 10"
    )
    scores = case.call(answer, run, deepeval_model(mock.model("judge")))
    case.expect_type(scores, dict)
    case.expect(sorted(scores, key=str), ["answer", "tools"], "The dict needs these two keys.")
    case.require(
        scores["tools"] is not None,
        "`tools` is None. That is what ToolCorrectnessMetric's `measure` returns unless the "
        "metric is made with `async_mode=False`.",
    )
    return scores, "\n".join(call.request.text for call in mock.calls)


@scoring.criterion(mark=[3, 8, 0])
def asks_the_judge(answer: Any, case: Case, mark: int) -> None:
    """Shows the judge both answers, and reports its score on a scale from 0 to 1."""
    run = good_run(case)
    scores, shown = scored(answer, case, run, mark)
    for label, text in (("Actual", run.answer), ("Expected", run.errand.expected_answer)):
        case.require(
            f"{label} Output:\n{text}" in shown,
            f"The judge was not shown {text!r} as the {label.lower()} output. "
            "Put it in the test case, and list its field in `evaluation_params`.",
        )
    case.expect(scores["answer"], mark / 10, "`answer` should be GEval's score.")


@scoring.criterion(made=[3, 2, 0])
def counts_tools(answer: Any, case: Case, made: int) -> None:
    """Gives the full score for the expected calls, and less when some are missing."""
    run = good_run(case)
    extra = ("find_booking", {"booking": "B-1"})
    run.calls = run.calls[:made] if made < 3 else [run.calls[0], extra, *run.calls[1:]]
    message = "`tools` should be the share of the expected calls that were made."
    case.expect(scored(answer, case, run)[0]["tools"], made / 3, message)


@scoring.criterion(position=[0, 1])
def minds_order(answer: Any, case: Case, position: int) -> None:
    """Lowers the score for calls in the wrong order."""
    run = good_run(case)
    run.calls.insert(position, run.calls.pop())
    message = "Only two of the three calls are in order."
    case.expect(scored(answer, case, run)[0]["tools"], 2 / 3, message)


@scoring.criterion(position=[0, 1])
def minds_arguments(answer: Any, case: Case, position: int) -> None:
    """Lowers the score for a wrong argument."""
    run = good_run(case)
    name, arguments = run.calls[position]
    run.calls[position] = (name, dict.fromkeys(arguments, "another"))
    message = "One of the three calls has the wrong argument."
    case.expect(scored(answer, case, run)[0]["tools"], 2 / 3, message)


@scoring.criterion
def shows_no_progress_bar(answer: Any, case: Case) -> None:
    """Measures without DeepEval's progress bar."""
    from unittest.mock import patch

    with patch("deepeval.metrics.indicator.Progress") as progress_bar:
        scored(answer, case, good_run(case))
    case.require(not progress_bar.called, "Pass `_show_indicator=False` to both `measure` calls.")
