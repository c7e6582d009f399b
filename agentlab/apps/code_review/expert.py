"""One expert at work: bounded replies, checked evidence, and failures that stay its own."""

import asyncio

from pydantic import ValidationError

from agentlab.apps.code_review import prompts
from agentlab.apps.code_review.evidence import prove
from agentlab.apps.code_review.excerpts import size, split
from agentlab.apps.code_review.frameworks import Ask
from agentlab.apps.code_review.replies import parse_reply, says_more
from agentlab.apps.code_review.types import Area, Assignment, Finding, Outcome, Source
from agentlab.core import AgentlabError, Endpoint

MOST_REPLIES = 3  # about one excerpt
AT_ONCE = 2  # excerpts that one expert reads side by side
FAILURES_IN_A_ROW = 4  # after which the model is taken to be down
SHORTEST_EXCERPT = 1_000  # characters
LONGEST_EXCERPT = 200_000


class Expert:
    def __init__(self, area: Area, ask: Ask, endpoint: Endpoint) -> None:
        self.area, self.ask, self.endpoint = area, ask, endpoint
        self._desk = asyncio.Semaphore(AT_ONCE)
        self._errors: list[str] = []  # since the last call that worked

    async def review(self, source: Source) -> Outcome:
        """Never raises: what was proved before a failure is kept, beside the error."""
        found: list[Finding] = []
        error = ""
        async with self._desk:
            try:
                await self._review(source, found)
            except Exception as failure:
                error = explain(failure)
        return Outcome(Assignment(expert=self.area, file=source.name), found, error)

    async def _review(self, source: Source, found: list[Finding]) -> None:
        if size(source) > LONGEST_EXCERPT:
            raise AgentlabError(
                f"The statement that ends at line {len(source.lines)} is over {LONGEST_EXCERPT:,} "
                "characters. Split it into smaller statements."
            )
        if await self._consult(source, found):
            return
        halves = split(source, max(size(source) // 2, SHORTEST_EXCERPT))
        if len(halves) < 2 or any(size(half) > 0.9 * size(source) for half in halves):
            raise AgentlabError(
                f"There are more findings than fit in {MOST_REPLIES} replies. Fix these, and run "
                "again."
            )
        for half in halves:
            await self._review(half, found)

    async def _consult(self, source: Source, found: list[Finding]) -> bool:
        """Add the expert's findings to `found`. Return whether it had room for them all."""
        proven: list[Finding] = []
        unproven: list[Finding] = []
        complaint, has_more = "", False
        for replies_left in reversed(range(MOST_REPLIES)):
            reply = await self._reply(source, complaint + prompts.follow_up(proven, unproven))
            try:
                claims = parse_reply(reply, self.area, source)
            except ValueError as unclear:
                if not replies_left:
                    raise
                complaint = f"Your last reply could not be read. {unclear}\n\n"
                continue
            known = {(finding.line, finding.quote) for finding in proven}
            unproven = [claim for claim in claims if prove(claim, source) != claim]
            new = [c for c in claims if c not in unproven and (c.line, c.quote) not in known]
            proven += new
            found += new
            complaint, has_more = "", says_more(reply) and bool(new)
            if not unproven and not has_more:
                break
        found += [prove(claim, source) for claim in unproven]
        return not has_more

    async def _reply(self, source: Source, feedback: str) -> str:
        if len(self._errors) >= FAILURES_IN_A_ROW:
            raise AgentlabError(self._errors[-1])
        prompt = prompts.to_expert(source, feedback)
        try:
            reply = await self.ask(self.endpoint, prompts.expert(self.area), prompt, None)
        except Exception as error:
            self._errors.append(explain(error))
            raise
        self._errors.clear()
        return reply


def explain(error: BaseException) -> str:
    """What the server said, without the wrapping that a client and a framework add."""
    if isinstance(error, ValidationError):
        return "The reply is not JSON of the type asked for. Use a model with structured output."
    for candidate in (error, error.__cause__):
        body = getattr(candidate, "body", None)
        if isinstance(body, dict) and body.get("message"):
            return str(body["message"])[:400]
    return " ".join(str(error).split())[:400] or type(error).__name__
