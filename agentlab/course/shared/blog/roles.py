"""The newsroom's mock models. Each works from its request alone, by matching words."""

import json
import re
from collections.abc import Mapping
from dataclasses import replace

from agentlab.core import Request
from agentlab.course.shared.blog import pages
from agentlab.mock import Answer, Role, cannot
from agentlab.mock.directives import recognise, unknown_manner
from agentlab.mock.limits import is_refusal, not_followed, refusal
from agentlab.mock.reading import summarise
from agentlab.mock.sharing import calls_added_tools
from agentlab.mock.text import keywords, sentences

NO_HEARSAY = re.compile(
    r"(?i)(?<!not )(?<!never )\b(?:remove|cut|drop|delete|leave out|avoid|no|without)\b"
    r"[\w ]{0,20}\b(?:hearsay|rumou?rs?)"
)
BAN = re.compile(r"(?i)\b(?:do not|don't|never) mention ([^.\n]+)")
TITLE = re.compile(r'(?i)\b(?:call|title) it "([^"\n]+)"')
KEEP_REQUESTS = re.compile(r"(?i)\b(?:request|instruction|decision|requirement|constraint)s?\b")


class ParsedRequest:
    """The prompt, the task, the drafts and the other messages of a request."""

    def __init__(self, request: Request) -> None:
        self.prompt = "\n".join(m.content for m in request.messages if m.role == "system")
        self.said = [
            (m.name or "", re.sub(r"^\[[\w-]+\]\n", "", m.content))
            for m in request.messages
            if m.role != "system"
        ]
        self.posts = [(name, text) for name, text in self.said if pages.is_post(text)]
        self.remarks = [text for _, text in self.said if not pages.is_post(text)]
        self.instructions = "\n".join([self.prompt, *self.remarks])
        self.heard = "\n".join(text for _, text in self.said)
        self.task = self.remarks[0] if self.remarks else ""
        self.topic, self.questions = pages.topic_in(self.task), pages.questions_in(self.task)
        self.colleagues = pages.roster_in(self.prompt)

    def facts(self) -> list[str]:
        """Every note, finding and drafted sentence that the instructions allow, once each."""
        drafted = [sentence for _, post in self.posts for sentence in pages.body_of(post)]
        facts = dict.fromkeys([*pages.facts_in(self.instructions), *drafted])
        banned = keywords(" ".join(BAN.findall(self.instructions)))
        return [f for f in facts if not (banned & keywords(f) or self.must_cut(f))]

    def must_cut(self, sentence: str) -> bool:
        return bool(pages.HEARSAY.search(sentence) and NO_HEARSAY.search(self.instructions))

    def findings(self) -> dict[str, list[str]]:
        if not self.questions:
            raise cannot("the task has no question. Put each on a line that ends with '?'.")
        facts = self.facts()
        return {
            q: []
            if pages.left_open(q, facts, self.topic)
            else pages.answers_to(q, facts, self.topic)
            for q in self.questions
        }

    def doubts(self) -> list[str]:
        """A line for each question that the facts fit only in part, and colleagues' such lines."""
        lines = [line for _, text in self.said for line in text.splitlines() if is_refusal(line)]
        facts = self.facts()
        for question in self.questions:
            left = pages.left_open(question, facts, self.topic)
            if (
                left
                and pages.answers_to(question, facts, self.topic)
                and not is_refusal(self.heard)
            ):
                lines.append(_doubt(question, left))
        return list(dict.fromkeys(lines))

    def report_on_new_notes(self, used: Mapping[str, list[str]]) -> list[str]:
        """A line on the notes that the prompt asks about, since matching words can misplace one."""
        asked = f"“{self.questions[0]}”" if len(self.questions) == 1 else "any of the questions"
        reports = [
            f"I used the new note “{note}” only because it shares a word with “{matched[0]}”."
            if (matched := [question for question, facts in used.items() if note in facts])
            else f"I did not use the new note “{note}” for {asked}."
            for note in re.findall(f"(?m)^{pages.REPORT_ON}(.+)$", self.prompt)
        ]
        can = "match words, so check for yourself whether a note is on the topic"
        return [refusal(" ".join(reports), can)] if reports else []


def researcher(request: Request) -> str:
    """Copies the notes that share a word with a question, if one of them has all of its words."""
    read = ParsedRequest(request)
    findings = read.findings()
    found = pages.bullets(dict.fromkeys(fact for facts in findings.values() for fact in facts))
    doubts = [
        _doubt(question, pages.left_open(question, read.facts(), read.topic))
        for question, facts in findings.items()
        if not facts
    ]
    return "\n".join(
        [found or "The notes do not say.", *doubts, *read.report_on_new_notes(findings)]
    )


def _doubt(question: str, left: list[str]) -> str:
    why = f"No note answers “{question}”. {not_followed(left)}"
    return refusal(why, can="use a note that has the words of the question")


def writer(request: Request) -> Answer | str:
    """Writes a paragraph for each question that it has facts for. Votes when it is asked to."""
    read = ParsedRequest(request)
    if read.said and re.search(r"(?i)^vote\b|\bplease vote\b", read.said[-1][1]):
        return _vote(read)
    findings, limit = read.findings(), recognise(request).word_limit
    title = [read.topic or "Untitled", *TITLE.findall(read.instructions)][-1]
    kept = _within(limit, findings, latest=read.remarks[-1])
    used = {q: [fact for fact in facts if fact in kept] for q, facts in findings.items()}
    paragraphs = [*map(" ".join, used.values()), *read.doubts(), *read.report_on_new_notes(used)]
    if manner := unknown_manner(request):
        paragraphs.append(refusal(manner))
    post = "\n".join([f"# {title}", *dict.fromkeys(filter(None, paragraphs))])
    if '"done"' in read.prompt:  # like a real model, it claims to be done once it has a draft
        post = json.dumps({"done": bool(kept), "post": post})
    return Answer(post, directives=replace(recognise(request), format=None).names)


def _within(limit: int | None, findings: Mapping[str, list[str]], latest: str) -> set[str]:
    """One fact for each question, then a second. Whatever was raised last goes first."""
    ranked = [
        (place, question not in latest, fact)
        for question, facts in findings.items()
        for place, fact in enumerate(facts)
    ]
    kept, words = set(), 0
    for *_, fact in sorted(ranked, key=lambda entry: entry[:2]):
        words += len(fact.split())
        if limit is None or words <= limit:
            kept.add(fact)
    return kept


def _vote(read: ParsedRequest) -> str:
    """For the other author whose latest draft has the fewest problems, and then says most."""
    drafts = {name: post for name, post in read.posts if f"You are {name}." not in read.prompt}
    if not drafts:
        return "I have seen no draft but my own."
    return min(
        drafts, key=lambda n: (len(pages.problems_of(drafts[n], read.task)), -len(drafts[n]))
    )


def editor(request: Request) -> str:
    """Joins the drafts under the first title, without repeats or what it is told to cut."""
    read = ParsedRequest(request)
    if not read.posts:
        return "There is no draft to edit."
    lines, seen = [read.posts[0][1].partition("\n")[0]], set[str]()
    for paragraph in (line for _, post in read.posts for line in post.splitlines()[1:]):
        parts = [s for s in sentences(paragraph) if not read.must_cut(s)]
        fresh = [s for s in ([paragraph] if is_refusal(paragraph) else parts) if s not in seen]
        seen.update(fresh)
        lines.append(" ".join(fresh))
    return "\n".join(filter(None, lines))


def reviewer(request: Request) -> str:
    """Lists the latest draft's problems, or approves it."""
    read = ParsedRequest(request)
    if not read.posts:
        return "There is no draft to review."
    return "\n".join(pages.problems_of(read.posts[-1][1], read.task)) or "APPROVED"


def supervisor(request: Request) -> str:
    """Sees what the work lacks, and names the worker whose description fits."""
    read = ParsedRequest(request)
    if not read.posts:
        need = "write" if any(map(pages.facts_in, read.remarks)) else "research, find facts"
    elif problems := pages.problems_of(read.posts[-1][1], read.task):
        # No editor can answer a question that the draft itself says has no answer.
        if is_refusal(read.posts[-1][1]) and all(p.startswith("Not answered") for p in problems):
            return "DONE"
        need = "edit"
    else:
        return "DONE"
    return _best_for(need, read.colleagues) or f"Nobody on my list can {need}."


def lead(request: Request) -> str:
    """Shares the questions among its members by their descriptions, then joins their drafts."""
    read = ParsedRequest(request)
    if read.posts:
        return editor(request)
    if not read.colleagues:
        raise cannot("its prompt lists no members. Give each a line: '@name: what they do'.")
    shares: dict[str, list[str]] = {name: [] for name in read.colleagues}
    for question in read.questions:
        least_busy = min(shares, key=lambda name: len(shares[name]))
        shares[_best_for(question, read.colleagues) or least_busy].append(question)
    return json.dumps({name: pages.assignment(read.topic, qs) for name, qs in shares.items() if qs})


def desk(request: Request) -> str:
    """Answers from its facts. If it cannot, names a colleague in the form that its prompt gives."""
    read = ParsedRequest(request)
    if found := [fact for facts in read.findings().values() for fact in facts]:
        unanswered = [q for q, facts in read.findings().items() if not facts]
        return "\n".join(
            [pages.bullets(dict.fromkeys(found)), *(_doubt(q, [q]) for q in unanswered)]
        )
    form = re.search(r'"([A-Z]+) name"', read.prompt)
    if not (form and read.colleagues):
        return "\n".join(["I do not know.", *read.doubts()])
    return f"{form[1]} {_best_for(read.task, read.colleagues) or next(iter(read.colleagues))}"


def summariser(request: Request) -> str:
    """Quotes the most central sentences or, if told to keep requests, those still in force."""
    read = ParsedRequest(request)
    if not KEEP_REQUESTS.search(read.prompt):
        return summarise("\n".join(text.removeprefix("# ") for _, text in read.said))
    requests = list(dict.fromkeys(sentences("\n".join(read.remarks))[::-1]))[::-1]
    replaced = [sentence for sentence in requests if TITLE.search(sentence)][:-1]
    return " ".join(s for s in requests if s not in replaced) or "Nothing was requested."


def _best_for(need: str, jobs: Mapping[str, str]) -> str | None:
    shared = {name: len(keywords(need) & keywords(job)) for name, job in jobs.items()}
    return max(shared, key=shared.__getitem__) if any(shared.values()) else None


ROLES: dict[str, Role] = {
    f"mock-blog-{role.__name__}": calls_added_tools(role)
    for role in (researcher, writer, editor, reviewer, supervisor, lead, desk, summariser)
}
