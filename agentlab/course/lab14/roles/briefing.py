"""How the mock's reviewers read a request: which part is code, and what the rest asks for."""

import re
from dataclasses import dataclass

from agentlab.core import Request
from agentlab.mock.directives import CLAUSE_END, NEGATION, directives_in
from agentlab.mock.text import sentences

NUMBERED = re.compile(r"^[ \t]*(\d{1,7}) \| ?(.*)\n?", re.MULTILINE)
FENCED = re.compile(r"```(?:python|py)?\n(.*?)\n[ \t]*```", re.DOTALL)
HEADING = re.compile(r"(File|Excerpt of): .*\n(?=[ \t]*```)")
SCHEMA = re.compile(r"Format your final answer according to.*?Provide your complete", re.DOTALL)
AREA_WORDS = {
    "security": r"secur(?:e|ity)|vulnerab\w+|injection|attack\w*|exploit\w*|(?:un)?safe(?:ty)?",
    "performance": r"performance|slow\w*|speed|fast(?:er)?|(?:in)?efficien\w+|optimi[sz]\w+",
    "style": r"style|readab\w+|pep ?8|maintainab\w+|naming|idiom\w*|tidy|lint\w*",
}
DECLINES = re.compile(rf"{NEGATION.pattern}|\b(?:ignor\w+|skip\w*|leaves?|omits?|except|drops?)\b")
PRIORITY = (
    r"(?:high(?:est)?|top)[- ](?:priority|severity|impact)|serious|severe|critical|important|major"
    r"|high[- ]?,? (?:and|or) medium|medium[- ]?,? (?:and|or) (?:high|above)"
)
TRIVIA = r"low(?!\])|minor|nit\w*|trivia\w*|cosmetic"
EXAMPLE = re.compile(r"- \[[\w|/]+\] line \w+:? `")


@dataclass(frozen=True)
class Briefing:
    code: str  # with each line at its number; empty if none was sent
    is_excerpt: bool
    prose: str  # everything else

    @property
    def sentences(self) -> list[str]:
        return [sentence.casefold().replace("’", "'") for sentence in sentences(self.prose)]

    @property
    def areas(self) -> list[str]:
        """Those of the first sentence that names any, which is usually the agent's role."""
        named = (areas_in(sentence, wanted=True) for sentence in self.sentences)
        return next(filter(None, named), [])

    @property
    def word_limit(self) -> int | None:
        limits = [directives_in(sentence).get("word_limit") for sentence in self.sentences]
        return min(filter(None, limits), default=None)

    @property
    def only_serious(self) -> bool:
        return self.asks(PRIORITY) or any(_says(s, TRIVIA) is False for s in self.sentences)

    @property
    def bullets(self) -> bool:
        return bool(EXAMPLE.search(self.prose)) or self.asks(r"bullet\w*|(?:as|in) a list")

    @property
    def quotes(self) -> bool:
        return bool(EXAMPLE.search(self.prose)) or self.asks(r"quot\w+|evidence|snippets?")

    @property
    def delegates(self) -> bool:
        told = any(directives_in(sentence).get("delegate") for sentence in self.sentences)
        return told or self.asks(r"delegat\w+|assign(?:s|ing)?|hands?(?: \w+){1,3} to")

    def asks(self, pattern: str) -> bool:
        return any(_says(sentence, pattern) for sentence in self.sentences)


def read(request: Request) -> Briefing:
    """Code is never read as an instruction, whatever its comments say."""
    text = "\n\n".join(m.content for m in request.messages if m.role in ("system", "user"))
    is_excerpt = any(kind != "File" for kind in HEADING.findall(NUMBERED.sub("", text)))
    if numbered := {int(number): line for number, line in NUMBERED.findall(text)}:
        code = "\n".join(numbered.get(number, "") for number in range(1, max(numbered) + 1))
        prose = HEADING.sub("", NUMBERED.sub("", text))
    else:
        code, prose = next(iter(FENCED.findall(text)), ""), FENCED.sub("", HEADING.sub("", text))
    return Briefing(code, is_excerpt, SCHEMA.sub("", prose))


def areas_in(sentence: str, wanted: bool) -> list[str]:
    """The areas that a sentence asks for, or those that it rules out."""
    return [area for area, words in AREA_WORDS.items() if _says(sentence, words) is wanted]


def _says(sentence: str, pattern: str) -> bool | None:
    """True if the sentence asks for this, False if it rules it out, None if it is silent."""
    match = re.search(rf"\b(?:{pattern})\b", sentence[:1000])
    if not match:
        return None
    before = sentence[: match.start()]
    if re.search(rf"\b(?:{'|'.join(AREA_WORDS.values())}) and $", before):
        before = before.removesuffix(" and ")  # "skip style and performance" is one clause
    return not DECLINES.search(CLAUSE_END.split(before)[-1])
