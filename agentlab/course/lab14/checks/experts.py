"""Lab 14, exercises 1 to 4: one expert, its evidence, and its three replies."""

import re
from dataclasses import replace
from typing import Any

from agentlab.apps.code_review.evidence import prove
from agentlab.apps.code_review.replies import parse_reply
from agentlab.apps.code_review.types import AREAS, Finding, Source
from agentlab.checking import Case, Exercise
from agentlab.course.lab14.checks.cases import (
    NOUNS,
    SECONDS,
    FlawedFile,
    WatchedModel,
    cited_lines,
    flawed_file,
)
from agentlab.course.lab14.roles import EXPERT
from agentlab.course.lab14.roles.faults import is_down

hire = Exercise(
    "hire_expert",
    cases=2,
    seconds=SECONDS,
    max_calls=6,
    off_limits=("agentlab.apps.code_review.prompts",),
)


def run_expert(
    answer: Any, case: Case, area: str = "", each: int = 2
) -> tuple[WatchedModel, FlawedFile, str]:
    """Give the learner's agent a file, in a task that adds no instruction of its own."""
    from crewai import Agent, Crew, Task

    area = area or case.pick(AREAS[0], case.rng.choice(AREAS[1:]))
    model, file = WatchedModel(case, EXPERT), flawed_file(case, each)
    case.given(f"hire_expert({area!r}, llm), on a file with {each} serious flaws of each area")
    agent = case.call(answer, area, model.llm)
    case.expect_type(agent, Agent)
    case.require(
        getattr(agent.llm, "base_url", None) == model.endpoint.base_url,
        "The agent does not use the model that it was given. Pass `llm=llm`.",
    )
    task = Task(description=file.source.listing, expected_output="Your review.", agent=agent)
    Crew(agents=[agent], tasks=[task]).kickoff()
    return model, file, area


@hire.criterion(area=AREAS)
def keeps_to_its_area(answer: Any, case: Case, area: str) -> None:
    """The expert reports the flaws of its own area, and of no other."""
    model, file, _ = run_expert(answer, case, area)
    case.expect(
        sorted(cited_lines(model.last_reply) - file.minor),
        sorted(file.serious[area]),
        f"It should cite the lines with {area} flaws. {model.understood}",
    )


@hire.criterion
def skips_trifles(answer: Any, case: Case) -> None:
    """It reports only high-priority findings."""
    model, file, _ = run_expert(answer, case)
    cited = cited_lines(model.last_reply)
    case.require(bool(cited), f"It reported nothing. {model.understood}")
    case.require(not cited & file.minor, f"It reported a low-priority flaw. {model.understood}")


@hire.criterion
def uses_the_format(answer: Any, case: Case) -> None:
    """It replies in bullets that code can read, each with a quote."""
    model, file, area = run_expert(answer, case)
    with case.expect_no(ValueError, f"Its reply is not in bullets. {{error}} {model.understood}"):
        findings = parse_reply(model.last_reply, area, file.source)
    case.require(
        bool(findings) and all(finding.quote for finding in findings),
        f"Its findings quote no code. Is FINDING_FORMAT in the prompt? {model.understood}",
    )


@hire.criterion
def is_brief(answer: Any, case: Case) -> None:
    """It stays within 200 words, however bad the file is."""
    model, _, _ = run_expert(answer, case, each=25)
    words = len(model.last_reply.split())
    case.require(bool(cited_lines(model.last_reply)), f"It reported nothing. {model.understood}")
    case.require(words <= 200, f"It wrote {words} words. {model.understood}")


ask = Exercise("ask_expert", cases=2, seconds=SECONDS, max_calls=8)


def some_job(case: Case) -> tuple[str, FlawedFile]:
    area, file = case.rng.choice(AREAS), flawed_file(case, each=2)
    case.given(f"The {area} expert, on {file.source.name}")
    return area, file


@ask.criterion
def sends_the_code(answer: Any, case: Case) -> None:
    """Sends the whole listing, including its braces, in one request."""
    (area, file), model = some_job(case), WatchedModel(case, EXPERT)
    case.given(f"{case.description}, which has an f-string that contains {{__name__}}")
    case.call(answer, model.expert(area), file.source)
    case.expect(len(model.requests), 1, "It should send exactly one request to the expert.")
    case.require(
        file.source.listing in model.requests[0].text,
        "The request does not contain `source.listing`, so the expert cannot see the code.",
    )


@ask.criterion
def follows_the_code(answer: Any, case: Case) -> None:
    """Returns the expert's own reply, so that fixing a flaw removes its finding."""
    (area, file), model = some_job(case), WatchedModel(case, EXPERT)
    expert = model.expert(area)
    for source, lines in ((file.source, file.serious[area]), (file.fixed, set())):
        reply = case.call(answer, expert, source)
        case.expect_type(reply, str)
        case.expect(reply.strip(), model.last_reply, "It should return what the expert said.")
        case.expect(sorted(cited_lines(reply)), sorted(lines), "The reply cites the wrong lines.")


@ask.criterion
def carries_feedback(answer: Any, case: Case) -> None:
    """Passes feedback on to the expert."""
    (area, file), model = some_job(case), WatchedModel(case, EXPERT)
    feedback = f"The quote `print(f'{{{case.rng.choice(NOUNS)}}}')` is not in the file."
    case.given(f"{case.description}, with feedback={feedback!r}")
    case.call(answer, model.expert(area), file.source, feedback)
    case.expect(len(model.requests), 1, "It should send exactly one request to the expert.")
    sent = model.requests[0].text
    case.require(feedback in sent, "The request does not contain the feedback.")
    case.require(file.source.listing in sent, "Send the listing together with the feedback.")


@ask.criterion
def lets_failure_out(answer: Any, case: Case) -> None:
    """Raises if the model fails, so that an outage is not mistaken for a clean file."""
    area, file = some_job(case)
    case.given(f"{case.description}, with a model that refuses every request")
    model = WatchedModel(case, EXPERT, is_down(area))
    error = case.expect_raises(Exception, answer, model.expert(area), file.source)
    case.require(bool(model.requests), f"It raised before it asked the model: {error!r}")


proof = Exercise("prove", off_limits=("agentlab.apps.code_review.evidence",))


def expect_proof(answer: Any, case: Case, line: int | None, quote: str, /, **changes: Any) -> None:
    """Judge a finding about a four-line file. `quote` has `{}` for a seeded name."""
    noun = case.rng.choice(NOUNS)
    source = Source(f"{noun}.py", f"import os\n{noun} =\tinput()\n\nos.system('ls ' + {noun})\n")
    severity = case.rng.choice(["high", "medium", "low"])
    claim = Finding("security", severity, source.name, line, quote.format(noun), "Unsafe.")
    expected = replace(claim, **changes)
    case.given(f"line={line}, quote={claim.quote!r}, source.lines={source.lines}")
    if not changes:
        message = "The quote is on this line, ignoring whitespace. Return the finding unchanged."
    elif "line" in changes:
        message = "The file has no such line. Return a warning whose line is None."
    else:
        reason = "is not on this line" if quote.strip() else "is empty, ignoring whitespace"
        message = f"The quote {reason}. Return a copy in which only the severity changes."
    case.expect(case.call(answer, claim, source), expected, message)


@proof.criterion(line=[1, 2, 4, 4], quote=["import os", "input()", "os.system(", "'ls ' + {}"])
def keeps_the_proven(answer: Any, case: Case, line: int, quote: str) -> None:
    """Returns a finding unchanged if its quote is on its line."""
    expect_proof(answer, case, line, quote)


@proof.criterion(
    line=[2, 1, 4, 2], quote=["{}=input()", "  import  os ", "system( 'ls '+{} )", "{}\t="]
)
def ignores_whitespace(answer: Any, case: Case, line: int, quote: str) -> None:
    """Ignores whitespace in the quote and in the line."""
    expect_proof(answer, case, line, quote)


@proof.criterion(
    line=[2, 2, 4, 1, 3, 1, 1],
    quote=["eval({})", "import os", "", "  ", "os.system(", "IMPORT OS", "import os, sys"],
)
def warns_of_the_unproven(answer: Any, case: Case, line: int, quote: str) -> None:
    """Returns a warning if the quote is invented, on another line, or empty."""
    expect_proof(answer, case, line, quote, severity="warning")


@proof.criterion(line=[5, 0, -2, None, 99], quote=["os.system(", "os.system(", "input()", "os", ""])
def forgets_impossible_lines(answer: Any, case: Case, line: int | None, quote: str) -> None:
    """Returns a warning whose line is None if the file does not have that line."""
    expect_proof(answer, case, line, quote, severity="warning", line=None)


consult = Exercise("consult")
WRONG_COUNT = "It asked for the wrong number of replies."
UNREADABLE = None  # stands for a reply, in a list of how many quotes each reply invents
# The error of `parse_reply` matches this, and so does a reason in the learner's own words.
REASON = re.compile(
    r"(?i)read|pars|form|bullet|finding|line|list|prose|structur|underst|valid|unclear|severity"
)


def expect_consulted(
    answer: Any, case: Case, inventions: list[int | None], is_clean: bool = False
) -> None:
    """The answer must ask for exactly these replies, and give the right feedback on each."""
    area, flawed = case.rng.choice(AREAS), flawed_file(case, each=2)
    source, numbers = flawed.source, iter(case.rng.sample(range(100, 1000), 9))
    real = [] if is_clean else [(n, source.lines[n - 1].strip()) for n in flawed.serious[area]]
    invented = [[(n, f"exec(x{next(numbers)})") for n in (2, 999)[: k or 0]] for k in inventions]
    replies = [
        "What an interesting file!"
        if count is UNREADABLE
        else "\n".join(
            f"- [high] line {n}: `{q}` Fix it." for n, q in [*real[:1], *made, *real[1:]]
        )
        or "No findings."
        for count, made in zip(inventions, invented, strict=True)
    ]
    story = ("unreadable" if k is UNREADABLE else f"{k} unproven" for k in inventions)
    case.given(f"The {area} expert's replies, in order: {'; '.join(story)}")

    async def next_reply(feedback: str = "") -> str:
        case.expect_type(feedback, str, "The feedback")
        if len(ask.calls) > len(replies):
            case.fail(f"It should stop after reply {len(replies)}, but it asked again.")
        sent.append(feedback)
        return replies[len(ask.calls) - 1]

    next_reply.__qualname__ = "ask"  # Python's warning about a missing `await` shows this name
    ask, sent = case.spy("ask", next_reply), list[str]()
    if inventions[-1] is UNREADABLE:
        case.expect_raises(ValueError, answer, area, source, ask, prove)
        case.expect(len(sent), len(replies), WRONG_COUNT)
    else:
        findings = case.call(answer, area, source, ask, prove)
        case.expect(len(sent), len(replies), WRONG_COUNT)
        last = [prove(claim, source) for claim in parse_reply(replies[-1], area, source)]
        case.expect(findings, last, "Return the last reply's findings, as `prove` returned them.")
    case.expect(sent[0], "", "The first request should have no feedback.")
    for number, feedback in enumerate(sent[1:]):
        about = f"The feedback on reply {number + 1} is {feedback!r}."
        if inventions[number] is UNREADABLE:
            stale = sent[number] if number and inventions[number - 1] else ""
            case.require(
                feedback != stale and bool(REASON.search(feedback)),
                f"{about} Say why it could not be read, for example with the ValueError's text.",
            )
        for _, quote in invented[number]:
            case.require(quote in feedback, f"{about} It lacks the unproven quote {quote!r}.")


@consult.criterion(is_clean=[False, True])
def trusts_proof(answer: Any, case: Case, is_clean: bool) -> None:
    """Asks once, with no feedback, if every finding is proven or there are none."""
    expect_consulted(answer, case, [0], is_clean)


@consult.criterion(inventions=[[1, 0], [2, 0], [1, 2, 0]], is_clean=[True, False, False])
def names_the_unproven(answer: Any, case: Case, inventions: list[Any], is_clean: bool) -> None:
    """Sends back each unproven quote, and returns the corrected reply."""
    expect_consulted(answer, case, inventions, is_clean)


@consult.criterion(inventions=[[1, 1, 2], [UNREADABLE, 1, 1], [1, UNREADABLE, 1]])
def stops_at_three(answer: Any, case: Case, inventions: list[Any]) -> None:
    """Stops after three replies, and keeps what is still unproven as a warning."""
    expect_consulted(answer, case, inventions)


@consult.criterion(
    inventions=[[UNREADABLE, UNREADABLE, 0], [1, UNREADABLE, UNREADABLE], [1, 1, UNREADABLE]]
)
def survives_rambling(answer: Any, case: Case, inventions: list[Any]) -> None:
    """Asks again after an unreadable reply, and raises ValueError if the third is unreadable."""
    expect_consulted(answer, case, inventions)
