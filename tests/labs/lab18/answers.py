import asyncio
import re
from contextlib import suppress
from datetime import date, datetime
from decimal import Decimal

import openai
from llama_index.core import PromptTemplate
from llama_index.core.workflow import Context, StartEvent, StopEvent, Workflow, step
from pydantic import create_model

from agentlab.course.lab18.parts.llamaindex_objects import Note, Summary
from agentlab.course.lab18.parts.office import NOT_FOUND, Claim, read_amount
from agentlab.support.files import decode
from agentlab.workshop.authoring.samples import right, wrong


def summariser(
    llm, attempts=3, workers=4, ordered=True, stops_when_empty=True, error=openai.APIError
):
    class Looping(Workflow):
        @step
        async def split(self, ctx: Context, ev: StartEvent) -> Note | StopEvent | None:
            if stops_when_empty and not ev.notes:
                return StopEvent(result=[])
            await ctx.store.set("n", len(ev.notes))
            for position, text in enumerate(ev.notes):
                ctx.send_event(Note(position=position, text=text))
            return None

        @step(num_workers=workers)
        async def ask(self, ev: Note) -> Summary:
            for _ in range(attempts):
                with suppress(error):
                    reply = await llm.acomplete(f"{ev.text}\n\nShorten this.")
                    return Summary(position=ev.position, text=reply.text)
            return Summary(position=ev.position, text=None)

        @step
        async def join(self, ctx: Context, ev: Summary) -> StopEvent | None:
            if done := ctx.collect_events(ev, [Summary] * await ctx.store.get("n")):
                done.sort(key=lambda summary: summary.position, reverse=not ordered)
                return StopEvent(result=[summary.text for summary in done])
            return None

    return Looping()


@right("build_summariser")
def loops_inside_a_step(llm):
    return summariser(llm)


@wrong("build_summariser", fails="overlaps_calls")
def one_worker(llm):
    return summariser(llm, workers=1)


@wrong("build_summariser", fails="gives_up")
def three_retries(llm):
    return summariser(llm, attempts=4)


@wrong("build_summariser", fails="retries_in_place")
def loses_the_order(llm):
    return summariser(llm, ordered=False)


@wrong("build_summariser", fails="ends_with_no_notes")
def waits_for_nothing(llm):
    return summariser(llm, stops_when_empty=False)


@wrong("build_summariser", fails="retries_in_place")
def retries_only_server_errors(llm):
    return summariser(llm, error=openai.InternalServerError)


def gathering(llm, collect):
    async def one(text):
        for _ in range(3):
            with suppress(openai.APIError):
                return (await llm.acomplete(f"Summarise: {text}")).text
        return None

    class Gathering(Workflow):
        @step
        async def only(self, ev: StartEvent) -> StopEvent:
            return StopEvent(result=collect(ev.notes, await asyncio.gather(*map(one, ev.notes))))

    return Gathering()


@wrong("build_summariser", fails="summarises_each")
def merges_equal_notes(llm):
    return gathering(llm, lambda notes, texts: list(dict(zip(notes, texts, strict=True)).values()))


@wrong("build_summariser", fails="summarises_each")
def keeps_results_between_runs(llm):
    done = {}
    return gathering(llm, lambda notes, texts: done.update(enumerate(texts)) or [*done.values()])


@wrong("build_summariser", fails="summarises_each", hard_coded=True)
def same_summaries(llm):
    class Fixed(Workflow):
        @step
        async def only(self, ev: StartEvent) -> StopEvent:
            return StopEvent(result=["An assessor will see the fallen tree."] * len(ev.notes))

    return Fixed()


def cite(question, index, llm, top=3):
    hits = index.as_retriever(similarity_top_k=top).retrieve(question)
    lines = [f"[{n + 1}] {hit.text}" for n, hit in enumerate(hits)]
    reply = llm.complete("\n\n".join([f"Question: {question}", *lines, "Give their numbers."])).text
    numbers = [int(n) for n in re.findall(r"\[(\d+)]", reply)]
    return reply, list(dict.fromkeys(numbers)), [hit.metadata["source"] for hit in hits]


@right("ask_handbook")
def without_await(question, index, llm, top=3):
    reply, numbers, sources = cite(question, index, llm, top)
    if numbers and set(numbers) <= {1, 2, 3}:
        return reply, [sources[n - 1] for n in numbers]
    return NOT_FOUND, []


@wrong("ask_handbook", fails="sends_best_three")
def sends_everything(question, index, llm):
    return without_await(question, index, llm, top=99)


@wrong("ask_handbook", fails="names_cited_sources")
def lists_all_hits(question, index, llm):
    reply, numbers, sources = cite(question, index, llm)
    return (reply, sources) if numbers else (NOT_FOUND, [])


@wrong("ask_handbook", fails="refuses_false_citation")
def takes_zero_for_the_last(question, index, llm):
    reply, numbers, sources = cite(question, index, llm)
    if not numbers or max(numbers) > 3:
        return NOT_FOUND, []
    return reply, [sources[n - 1] for n in numbers]


@wrong("ask_handbook", fails="refuses_false_citation")
def checks_only_the_last_citation(question, index, llm):
    reply, numbers, sources = cite(question, index, llm)
    if not numbers or not 1 <= numbers[-1] <= 3:
        return NOT_FOUND, []
    return reply, [sources[n - 1] for n in numbers]


@wrong("ask_handbook", fails="names_cited_sources")
def refuses_the_third_passage(question, index, llm):
    reply, sources = without_await(question, index, llm)
    return (NOT_FOUND, []) if "[3]" in reply else (reply, sources)


@wrong("ask_handbook", fails="admits_ignorance", hard_coded=True)
def always_the_same_page(question, index, llm):
    return cite(question, index, llm)[0], ["handbook p. 4"]


def first_fit(text, spellings=("%Y-%m-%d", "%d %B %Y", "%d %b %Y", "%B %d, %Y")):
    for spelling in spellings:
        with suppress(ValueError):
            return datetime.strptime(text.strip(), spelling).date()
    return None


@right("read_date")
def compares_two_readings(text):
    british, american = first_fit(text, ["%d/%m/%Y"]), first_fit(text, ["%m/%d/%Y"])
    if british and american and british != american:
        return None
    return british or american or first_fit(text)


@wrong("read_date", fails="never_guesses")
def day_first(text):
    return first_fit(text) or first_fit(text, ["%d/%m/%Y", "%m/%d/%Y"])


@wrong("read_date", fails="reads_clear_slashes")
def no_slashes(text):
    return first_fit(text)


@wrong("read_date", fails="never_guesses")
def takes_twelve_for_a_day(text):
    return day_first(text) if text.startswith("12/") else compares_two_readings(text)


@wrong("read_date", fails="never_guesses")
def takes_the_first_of_two_dates(text):
    found = re.search(r"\d{4}-\d\d-\d\d", text)
    return compares_two_readings(found[0] if found else text)


@wrong("read_date", fails="reads_clear_slashes")
def strips_only_named_months(text):
    is_slashed = re.fullmatch(r"\d+/\d+/\d+", text)
    return compares_two_readings(text) if is_slashed else first_fit(text)


@wrong("read_date", fails="reads_spellings", hard_coded=True)
def always_the_example(text):
    return date(2031, 3, 14)


def extract(text, llm, read_date, keep=lambda value, text: value and value in text, day=str):
    fields = dict.fromkeys(["claimant", "policy_number", "amount"], (str | None, None))
    form = create_model("Form", loss_date=(day | None, None), **fields)
    got = llm.structured_predict(form, PromptTemplate("{letter}"), letter=text)
    kept = {k: str(v) if v is not None and keep(str(v), text) else None for k, v in got}
    when, amount = kept.pop("loss_date"), kept.pop("amount")
    return Claim(**kept, loss_date=when and read_date(when), amount=amount and read_amount(amount))


@right("extract_claim")
async def in_a_thread(data, llm, read_date):
    return await asyncio.to_thread(extract, decode(data, "it"), llm, read_date)


@wrong("extract_claim", fails="drops_inventions")
def trusts_the_model(data, llm, read_date):
    return extract(decode(data, "it"), llm, read_date, keep=lambda value, text: value)


@wrong("extract_claim", fails="drops_inventions")
def trusts_the_name(data, llm, read_date):
    def keep(value, text):
        return value and (value in text or not re.search(r"\d", value))

    return extract(decode(data, "it"), llm, read_date, keep)


@wrong("extract_claim", fails="drops_inventions")
def keeps_empty_strings(data, llm, read_date):
    return extract(decode(data, "it"), llm, read_date, keep=lambda value, text: value in text)


@wrong("extract_claim", fails="reads_whole_letter")
def ignores_the_given_read_date(data, llm, read_date):
    return extract(decode(data, "it"), llm, compares_two_readings)


@wrong("extract_claim", fails="leaves_gaps")
def lets_the_model_convert(data, llm, read_date):
    return extract(decode(data, "it"), llm, read_date, keep=lambda value, text: value, day=date)


@wrong("extract_claim", fails="reads_encodings")
def assumes_utf8(data, llm, read_date):
    return extract(data.decode(errors="ignore"), llm, read_date)


@wrong("extract_claim", fails="reads_whole_letter", hard_coded=True)
def always_the_tidy_letter(data, llm, read_date):
    return Claim("Zoë Brandt", "HP-20417", date(2031, 3, 14), Decimal(1250))
