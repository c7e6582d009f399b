"""Lab 14, exercises 1 to 4: one expert, its evidence, and its three replies."""

from dataclasses import replace
from itertools import count
from typing import Any

from agentlab.apps.code_review.evidence import prove
from agentlab.apps.code_review.replies import parse_reply
from agentlab.apps.code_review.types import AREAS, Finding, Source
from agentlab.checking import Case, Exercise
from agentlab.core import Request
from agentlab.course.lab14.checks.cases import NOUNS, SECONDS, Planted, Watched, cited_lines, plant
from agentlab.course.lab14.roles import EXPERT
from agentlab.course.lab14.roles.faults import invents_finding, is_down
from agentlab.mock import Answer, Fault, Role, play
from agentlab.mock.faults import fault

hire = Exercise(
    "hire_expert",
    cases=2,
    seconds=SECONDS,
    max_calls=6,
    off_limits=("agentlab.apps.code_review.prompts",),
)


def interview(answer: Any, case: Case, each: int = 2) -> tuple[Watched, Planted, str]:
    """Give the learner's agent a file, in a task that adds no instruction of its own."""
    from crewai import Agent, Crew, Task

    area = case.rng.choice(AREAS[1:]) if case.number else AREAS[0]
    model, planted = Watched(case, EXPERT), plant(case, each)
    case.given(f"hire_expert({area!r}, llm), on a file with {each} serious flaws of each area")
    agent = case.call(answer, area, model.llm)
    case.expect_type(agent, Agent)
    case.require(
        getattr(agent.llm, "base_url", None) == model.endpoint.base_url,
        "The agent does not use the model that it was given. Pass `llm=llm`.",
    )
    task = Task(description=planted.source.listing, expected_output="Your review.", agent=agent)
    Crew(agents=[agent], tasks=[task]).kickoff()
    return model, planted, area


@hire.criterion
def keeps_to_its_area(answer: Any, case: Case) -> None:
    """The expert reports the flaws of its own area, and of no other."""
    model, planted, area = interview(answer, case)
    case.expect(
        sorted(cited_lines(model.last_reply) - planted.trifles),
        sorted(planted.serious[area]),
        f"It should cite the lines with {area} flaws. {model.understood}",
    )


@hire.criterion
def skips_trifles(answer: Any, case: Case) -> None:
    """It reports only high-priority findings."""
    model, planted, _ = interview(answer, case)
    cited = cited_lines(model.last_reply)
    case.require(bool(cited), f"It reported nothing. {model.understood}")
    case.require(not cited & planted.trifles, f"It reported a trifle. {model.understood}")


@hire.criterion
def uses_the_format(answer: Any, case: Case) -> None:
    """It replies in bullets that code can read, each with a quote."""
    model, planted, area = interview(answer, case)
    try:
        findings = parse_reply(model.last_reply, area, planted.source)
    except ValueError:
        case.fail(f"Its reply is not in bullets. {model.understood}", "bullets", model.last_reply)
    case.require(
        bool(findings) and all(finding.quote for finding in findings),
        f"Its findings quote no code. Is FINDING_FORMAT in the prompt? {model.understood}",
    )


@hire.criterion
def is_brief(answer: Any, case: Case) -> None:
    """It stays within 200 words, however bad the file is."""
    model, _, _ = interview(answer, case, each=25)
    words = len(model.last_reply.split())
    case.require(bool(cited_lines(model.last_reply)), f"It reported nothing. {model.understood}")
    case.require(words <= 200, f"It wrote {words} words. {model.understood}")


ask = Exercise("ask_expert", cases=2, seconds=SECONDS, max_calls=8)


def some_job(case: Case) -> tuple[str, Planted]:
    area, planted = case.rng.choice(AREAS), plant(case, each=2)
    case.given(f"The {area} expert, on {planted.source.name}")
    return area, planted


@ask.criterion
def sends_the_code(answer: Any, case: Case) -> None:
    """Sends the whole listing, braces and all, in one request."""
    (area, planted), model = some_job(case), Watched(case, EXPERT)
    case.given(f"{case.description}, which has an f-string that holds {{__name__}}")
    case.call(answer, model.expert(area), planted.source)
    case.expect(len(model.requests), 1, "The number of requests to the expert's model is off.")
    case.require(
        planted.source.listing in model.requests[0].text,
        "The request does not hold `source.listing`, so the expert cannot see the code.",
    )


@ask.criterion
def follows_the_code(answer: Any, case: Case) -> None:
    """Returns the expert's own reply, so that fixing a flaw removes its finding."""
    (area, planted), model = some_job(case), Watched(case, EXPERT)
    expert = model.expert(area)
    for source, lines in ((planted.source, planted.serious[area]), (planted.fixed, set())):
        reply = case.call(answer, expert, source)
        case.expect_type(reply, str)
        case.expect(reply.strip(), model.last_reply, "It should return what the expert said.")
        case.expect(sorted(cited_lines(reply)), sorted(lines), "The lines that the reply cites:")


@ask.criterion
def carries_feedback(answer: Any, case: Case) -> None:
    """Passes feedback on to the expert."""
    (area, planted), model = some_job(case), Watched(case, EXPERT)
    feedback = f"Look again at the {case.rng.choice(NOUNS)} code."
    case.call(answer, model.expert(area), planted.source, feedback)
    is_sent = any(feedback in request.text for request in model.requests)
    case.require(is_sent, f"No request held the feedback {feedback!r}.")


@ask.criterion
def lets_failure_out(answer: Any, case: Case) -> None:
    """Raises if the model fails, so that an outage cannot pass for a clean file."""
    area, planted = some_job(case)
    case.given(f"{case.description}, with a model that refuses every request")
    model = Watched(case, EXPERT, is_down(area))
    error = case.expect_raises(Exception, answer, model.expert(area), planted.source)
    case.require(bool(model.requests), f"It raised before it asked the model: {error!r}")


proof = Exercise("prove", cases=4, off_limits=("agentlab.apps.code_review.evidence",))


def expect_proof(answer: Any, case: Case, line: int | None, quote: str, /, **changes: Any) -> None:
    """Judge a claim about a three-line file. `quote` has `{}` for a seeded name."""
    noun = case.rng.choice(NOUNS)
    source = Source(f"{noun}.py", f"import os\n{noun} = input()\nos.system('ls ' + {noun})\n")
    severity = case.rng.choice(["high", "medium", "low"])
    claim = Finding("security", severity, source.name, line, quote.format(noun), "Unsafe.")
    case.given(f"line={line}, quote={claim.quote!r}, source.lines={source.lines}")
    case.expect(case.call(answer, claim, source), replace(claim, **changes), "The result differs.")


@proof.criterion
def keeps_the_proven(answer: Any, case: Case) -> None:
    """Leaves a finding alone if its quote is on its line."""
    claims = [(1, "import os"), (2, "{} = input()"), (3, "os.system("), (3, "'ls ' + {}")]
    expect_proof(answer, case, *claims[case.number])


@proof.criterion
def ignores_whitespace(answer: Any, case: Case) -> None:
    """Ignores whitespace in the quote and in the line."""
    claims = [(2, "{}=input()"), (1, "  import  os "), (3, "system( 'ls '+{} )"), (2, "{}\t=")]
    expect_proof(answer, case, *claims[case.number])


@proof.criterion
def warns_of_the_unproven(answer: Any, case: Case) -> None:
    """Makes a warning of a quote that is invented, on another line, or empty."""
    claims = [(2, "eval({})"), (2, "os.system("), (3, ""), (1, "  ")]
    expect_proof(answer, case, *claims[case.number], severity="warning")


@proof.criterion
def forgets_impossible_lines(answer: Any, case: Case) -> None:
    """Makes a warning, with no line, of a line that the file does not have."""
    line, quote = [(4, "os.system("), (0, "os.system("), (-1, "input()"), (None, "os")][case.number]
    expect_proof(answer, case, line, quote, severity="warning", line=None)


consult = Exercise("consult", cases=2, seconds=SECONDS, max_calls=5)


class Consultation:
    """Runs the answer against a real CrewAI expert, and keeps the feedback that it sent."""

    def __init__(self, answer: Any, case: Case, story: str, *faults: Fault) -> None:
        self.answer, self.case, self.model = answer, case, Watched(case, EXPERT, *faults)
        self.area, self.planted = some_job(case)
        self.feedback: list[str] = []
        case.given(f"{case.description}. {story}")

    async def ask(self, feedback: str = "") -> str:
        if len(self.feedback) == consult.max_calls:
            self.case.fail(f"Runaway: it was stopped after {consult.max_calls} replies.")
        self.feedback.append(feedback)
        return await self.model.ask(self.area, self.planted.source, feedback)

    def run(self) -> Any:
        return self.case.call(self.answer, self.area, self.planted.source, self.ask, prove)

    def expect(self, replies: int) -> None:
        """Run it. It must take so many replies, and return the findings of the last."""
        findings, source = self.run(), self.planted.source
        self.case.expect(len(self.model.requests), replies, "The number of replies is off.")
        last = [prove(c, source) for c in parse_reply(self.model.last_reply, self.area, source)]
        self.case.expect(findings, last, "It should return the last reply's findings, proved.")


def some_invention(case: Case) -> str:
    return f"exec({case.rng.choice(NOUNS)}_{case.rng.randint(100, 999)})"


RAMBLING = Answer("What an interesting file!")


def rambles(first: int) -> Fault:
    return fault("rambles", lambda role, request: RAMBLING, first=first)


def invents_then_rambles(quote: str) -> Fault:
    replies, invents = count(), invents_finding(quote)

    def strike(role: Role, request: Request) -> Answer:
        return RAMBLING if next(replies) else play(invents(role), request)

    return fault("invents_then_rambles", strike)


@consult.criterion
def trusts_proof(answer: Any, case: Case) -> None:
    """Asks once, with no feedback, if every finding is proven or there are none."""
    talk = Consultation(
        answer, case, ["It is right first time.", "The file is clean."][case.number]
    )
    if case.number:
        talk.planted = replace(talk.planted, source=talk.planted.fixed)
    talk.expect(replies=1)
    case.expect(talk.feedback, [""], "The first request should have no feedback.")


@consult.criterion
def names_the_unproven(answer: Any, case: Case) -> None:
    """Sends back each unproven quote, and takes the corrected reply."""
    quotes = [some_invention(case) for _ in range(1 + case.number)]
    story = f"It invents {' and '.join(quotes)}, and withdraws a quote that feedback holds."
    Consultation(answer, case, story, *map(invents_finding, quotes)).expect(replies=2)


@consult.criterion
def stops_at_three(answer: Any, case: Case) -> None:
    """Stops after three replies, and keeps what is still unproven as a warning."""
    stubborn = invents_finding(some_invention(case), stubborn=True)
    Consultation(answer, case, "It invents a quote every time.", stubborn).expect(replies=3)


@consult.criterion
def survives_rambling(answer: Any, case: Case) -> None:
    """Asks again after an unreadable reply, and raises ValueError if the third is one."""
    if case.number == 0:
        talk = Consultation(answer, case, "Its first two replies are unreadable.", rambles(2))
        talk.expect(replies=3)
        case.require(all(talk.feedback[1:]), "Say in the feedback what was wrong with the reply.")
    else:
        story = "Its first reply invents a quote, and every later one is unreadable."
        talk = Consultation(answer, case, story, invents_then_rambles(some_invention(case)))
        case.expect_raises(ValueError, talk.run)
        case.expect(len(talk.model.requests), 3, "The number of replies is off.")
