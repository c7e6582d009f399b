"""Answers written from the learner notebook alone."""

import asyncio
import re
from datetime import date, datetime

import openai
from llama_index.core import PromptTemplate
from llama_index.core.workflow import Context, StartEvent, StopEvent, Workflow, step
from pydantic import BaseModel, Field

from agentlab.course.lab18.parts.llamaindex_objects import Note, Summary
from agentlab.course.lab18.parts.office import NOT_FOUND, Claim, read_amount
from agentlab.support.files import decode
from agentlab.workshop.authoring.samples import right, wrong


def summariser(llm, attempts=3, workers=4, give_up=True):
    class Summariser(Workflow):
        @step
        async def split(self, ctx: Context, ev: StartEvent) -> Note | StopEvent | None:
            if not ev.notes:
                return StopEvent(result=[])
            await ctx.store.set("count", len(ev.notes))
            for position, text in enumerate(ev.notes):
                ctx.send_event(Note(position=position, text=text))
            return None

        @step(num_workers=workers)
        async def summarise(self, ev: Note) -> Summary | Note | None:
            try:
                reply = await llm.acomplete(f"Summarise in one sentence: {ev.text}")
            except openai.APIError:
                if ev.attempt < attempts:
                    return Note(position=ev.position, text=ev.text, attempt=ev.attempt + 1)
                return Summary(position=ev.position, text=None) if give_up else None
            return Summary(position=ev.position, text=reply.text)

        @step
        async def gather(self, ctx: Context, ev: Summary) -> StopEvent | None:
            done = ctx.collect_events(ev, [Summary] * await ctx.store.get("count"))
            if done is None:
                return None
            return StopEvent(result=[s.text for s in sorted(done, key=lambda s: s.position)])

    return Summariser()


@right("build_summariser")
def follows_the_diagram(llm):
    return summariser(llm)


@right("build_summariser")
def one_step_and_a_loop(llm):
    async def one(text):
        for _ in range(3):
            try:
                return str(await llm.acomplete(f"Give me a short summary of this note.\n\n{text}"))
            except openai.APIError:
                continue
        return None

    class Summariser(Workflow):
        @step
        async def everything(self, ev: StartEvent) -> StopEvent:
            return StopEvent(result=list(await asyncio.gather(*map(one, ev.notes))))

    return Summariser(timeout=None)


@wrong("build_summariser", fails="gives_up")
def gives_up_without_an_event(llm):
    return summariser(llm, give_up=False)


@wrong("build_summariser", fails="gives_up")
def four_attempts(llm):
    return summariser(llm, attempts=4)


@wrong("build_summariser", fails="summarises_each")
def keeps_the_reply_object(llm):
    class Summariser(Workflow):
        @step
        async def split(self, ctx: Context, ev: StartEvent) -> Note | None:
            if not ev.notes:
                return []
            await ctx.store.set("count", len(ev.notes))
            for position, text in enumerate(ev.notes):
                ctx.send_event(Note(position=position, text=text))
            return None

        @step(num_workers=4)
        async def summarise(self, ev: Note) -> Summary:
            reply = await llm.acomplete(ev.text)
            return Summary(position=ev.position, text=reply)

        @step
        async def gather(self, ctx: Context, ev: Summary) -> StopEvent | None:
            done = ctx.collect_events(ev, [Summary] * await ctx.store.get("count"))
            return None if done is None else StopEvent(result=[s.text for s in done])

    return Summariser()


@wrong("build_summariser", fails="summarises_each")
def returns_the_class(llm):
    return type(summariser(llm))


async def asked(question, index, llm):
    hits = await index.as_retriever(similarity_top_k=3).aretrieve(question)
    passages = "\n".join(f"[{n}] {hit.text}" for n, hit in enumerate(hits, 1))
    rule = "Answer from these passages only. Cite each one that you use, like [1]."
    reply = (await llm.acomplete(f"{rule}\n{passages}\n{question}")).text
    return hits, reply, [int(n) for n in re.findall(r"\[(\d+)\]", reply)]


@right("ask_handbook")
async def checks_the_range(question, index, llm):
    hits, reply, cited = await asked(question, index, llm)
    if not cited or any(not 1 <= n <= len(hits) for n in cited):
        return NOT_FOUND, []
    return reply, list(dict.fromkeys(hits[n - 1].metadata["source"] for n in cited))


@right("ask_handbook")
async def labelled_question_first(question, index, llm):
    hits = index.as_retriever(similarity_top_k=3).retrieve(question)
    by_mark = {f"[{n + 1}]": hit for n, hit in enumerate(hits)}
    prompt = f"Question: {question}\n\nPassages:\n"
    for mark, hit in by_mark.items():
        prompt += f"{mark} {hit.get_content()}\n"
    reply = str(await llm.acomplete(prompt + "\nCite the passages by number, like [2]."))
    sources = []
    for mark in re.findall(r"\[\d+\]", reply):
        if mark not in by_mark:
            return NOT_FOUND, []
        if by_mark[mark].metadata["source"] not in sources:
            sources.append(by_mark[mark].metadata["source"])
    return (reply, sources) if sources else (NOT_FOUND, [])


@right("ask_handbook")
async def indented_prompt(question, index, llm):
    hits = await index.as_retriever(similarity_top_k=3).aretrieve(question)
    passages = "\n".join(f"[{n}] {hit.text}" for n, hit in enumerate(hits, 1))
    prompt = f"""Answer from these passages only. Cite each one that you use, like [1].
    {passages}
    {question}
    """
    reply = (await llm.acomplete(prompt)).text
    cited = dict.fromkeys(int(n) for n in re.findall(r"\[(\d+)\]", reply))
    if not cited or not set(cited) <= {1, 2, 3}:
        return NOT_FOUND, []
    return reply, [hits[n - 1].metadata["source"] for n in cited]


@wrong("ask_handbook", fails="refuses_false_citation")
async def zero_wraps_round(question, index, llm):
    hits, reply, cited = await asked(question, index, llm)
    if not cited or max(cited) > 3:
        return NOT_FOUND, []
    return reply, list(dict.fromkeys(hits[n - 1].metadata["source"] for n in cited))


@wrong("ask_handbook", fails="names_cited_sources")
async def never_asks_for_citations(question, index, llm):
    hits = await index.as_retriever(similarity_top_k=3).aretrieve(question)
    passages = "\n".join(f"[{n}] {hit.text}" for n, hit in enumerate(hits, 1))
    reply = (await llm.acomplete(f"{passages}\n{question}")).text
    cited = [int(n) for n in re.findall(r"\[(\d+)\]", reply)]
    if not cited or any(not 1 <= n <= len(hits) for n in cited):
        return NOT_FOUND, []
    return reply, list(dict.fromkeys(hits[n - 1].metadata["source"] for n in cited))


@wrong("ask_handbook", fails="names_cited_sources")
async def sorts_the_citations(question, index, llm):
    hits, reply, cited = await asked(question, index, llm)
    if not cited or any(not 1 <= n <= len(hits) for n in cited):
        return NOT_FOUND, []
    return reply, [hits[n - 1].metadata["source"] for n in sorted(set(cited))]


SPELLINGS = ["%Y-%m-%d", "%d %B %Y", "%d %b %Y", "%B %d, %Y", "%d/%m/%Y", "%m/%d/%Y"]


def readings(text):
    for spelling in SPELLINGS:
        try:
            yield datetime.strptime(text.strip(), spelling).date()
        except ValueError:
            continue


@right("read_date")
def set_of_readings(text):
    found = set(readings(text))
    return found.pop() if len(found) == 1 else None


@right("read_date")
def slashes_by_hand(text):
    if m := re.fullmatch(r"(\d\d?)/(\d\d?)/(\d{4})", text.strip()):
        low, high = sorted([int(m[1]), int(m[2])])
        try:
            return date(int(m[3]), low, high) if high > 12 or low == high else None
        except ValueError:
            return None
    return next(readings(text), None)


@wrong("read_date", fails="reads_clear_slashes")
def list_of_readings(text):
    found = list(readings(text))
    return found[0] if len(found) == 1 else None


@wrong("read_date", fails="reads_spellings")
def gives_a_datetime(text):
    found = set_of_readings(text)
    return found and datetime(found.year, found.month, found.day)


class Found(BaseModel):
    claimant: str | None
    policy_number: str | None
    loss_date: str | None
    amount: str | None


async def claim_from(text, llm, read_date, schema=Found, keep=lambda v, text: v and v in text):
    template = PromptTemplate("Copy each value exactly as written, or give null.\n{text}")
    found = await llm.astructured_predict(schema, template, text=text)
    values = {name: value if keep(value, text) else None for name, value in found}
    when, amount = values["loss_date"], values["amount"]
    return Claim(
        values["claimant"],
        values["policy_number"],
        read_date(when) if when else None,
        read_amount(amount) if amount else None,
    )


@right("extract_claim")
async def copies_then_checks(data, llm, read_date):
    return await claim_from(decode(data, "the letter"), llm, read_date)


@right("extract_claim")
async def described_fields_with_defaults(data, llm, read_date):
    class Letter(BaseModel):
        """What the letter says."""

        claimant: str | None = Field(None, description="The name, as written")
        policy_number: str | None = None
        loss_date: str | None = Field(None, description="The date of loss, as written")
        amount: str | None = None

    letter = decode(data, "the letter")
    got = await llm.astructured_predict(Letter, PromptTemplate(f"Extract the claim from: {letter}"))
    convert = {"loss_date": read_date, "amount": read_amount}
    fields = {}
    for name, value in got.model_dump().items():
        value = (value or "").strip()
        fields[name] = convert.get(name, str)(value) if value and value in letter else None
    return Claim(**fields)


@wrong("extract_claim", fails="drops_inventions")
async def trusts_the_model(data, llm, read_date):
    return await claim_from(decode(data, "x"), llm, read_date, keep=lambda value, _: value)


@wrong("extract_claim", fails="reads_whole_letter")
async def typed_schema(data, llm, read_date):
    class Typed(BaseModel):
        claimant: str | None
        policy_number: str | None
        loss_date: date | None
        amount: float | None

    text = decode(data, "the letter")
    got = await llm.astructured_predict(Typed, PromptTemplate("Extract.\n{text}"), text=text)
    values = {k: str(v) if v and str(v) in text else None for k, v in got}
    when, amount = values.pop("loss_date"), values.pop("amount")
    return Claim(
        **values, loss_date=when and read_date(when), amount=amount and read_amount(amount)
    )


@wrong("extract_claim", fails="leaves_gaps")
async def required_fields(data, llm, read_date):
    class Required(BaseModel):
        claimant: str
        policy_number: str
        loss_date: str
        amount: str

    return await claim_from(decode(data, "the letter"), llm, read_date, Required)
