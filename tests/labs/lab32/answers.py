import asyncio
from dataclasses import replace

from agentlab.apps.triage.prompts import CLASSIFIER_PROMPT, describe, read_json
from agentlab.apps.triage.types import Diagnosis, Incident, Ruling
from agentlab.core import ModelError, system, user
from agentlab.workshop.authoring.samples import right, wrong

RULES = [
    ("alertname", {"watchdog", "deadmansswitch"}, "heartbeat"),
    ("env", {"dev", "test", "staging"}, "not production"),
    ("maintenance", {"true"}, "maintenance"),
]


def reasons(alert, fits=lambda value, noise: value.casefold() in noise):
    return [why for label, noise, why in RULES if fits(alert.labels.get(label, ""), noise)] or [
        None
    ]


@right("prefilter")
def from_a_table(alert):
    return None if alert.is_critical else reasons(alert)[0]


@wrong("prefilter", fails="spares_critical")
def rules_above_all(alert):
    return reasons(alert)[0]


@wrong("prefilter", fails="gives_first_reason")
def last_reason(alert):
    return None if alert.is_critical else reasons(alert)[-1]


@wrong("prefilter", fails="passes_the_rest")
def by_substring(alert):
    return reasons(alert, lambda value, noise: any(word in value.lower() for word in noise))[0]


@wrong("prefilter", fails="passes_the_rest")
def part_of_a_word(alert):
    found = reasons(alert, lambda value, noise: value and value.lower() in " ".join(sorted(noise)))
    return None if alert.is_critical else found[0]


@wrong("prefilter", fails="passes_the_rest")
def needs_an_alertname(alert):
    return "heartbeat" if alert.labels["alertname"] == "Watchdog" else from_a_table(alert)


@wrong("prefilter", fails="spares_critical")
def lists_the_severities(alert):
    return None if alert.severity in ("critical", "fatal", "p1") else reasons(alert)[0]


@wrong("prefilter", fails="archives_noise", hard_coded=True)
def only_the_days_noise(alert):
    return {"Watchdog": "heartbeat"}.get(alert.name)


@right("find_incident")
def best_so_far(alert, incidents, window):
    best = None
    for one in incidents:
        if None in (one.started, alert.starts) or one.resolved or one.service == "":
            continue
        if one.service == alert.service and abs(alert.starts - one.started) <= window:
            best, window = one, abs(alert.starts - one.started)
    return best


@wrong("find_incident", fails="picks_nearest")
def first_that_fits(alert, incidents, window):
    return next((one for one in incidents if best_so_far(alert, [one], window)), None)


@wrong("find_incident", fails="picks_nearest")
def prefers_an_earlier_incident(alert, incidents, window):
    earlier = [one for one in incidents if (one.started or 0) <= (alert.starts or 0)]
    return best_so_far(alert, earlier, window) or best_so_far(alert, incidents, window)


@wrong("find_incident", fails="picks_nearest")
def gives_up_on_an_incident_without_a_time(alert, incidents, window):
    has_times = all(one.started is not None for one in incidents)
    return best_so_far(alert, incidents, window) if has_times else None


@wrong("find_incident", fails="keeps_apart")
def service_by_substring(alert, incidents, window):
    renamed = (replace(alert, labels={"service": one.service}) for one in incidents)
    similar = (one for one in renamed if alert.service and alert.service in one.service)
    return best_so_far(next(similar, alert), incidents, window)


@wrong("find_incident", fails="keeps_apart")
def joins_the_resolved(alert, incidents, window):
    return best_so_far(alert, [replace(one, resolved=False) for one in incidents], window)


@wrong("find_incident", fails="joins_within_window")
def zero_is_no_time(alert, incidents, window):
    return best_so_far(alert, incidents, window) if alert.starts else None


@wrong("find_incident", fails="never_guesses")
def groups_the_nameless(alert, incidents, window):
    return next((one for one in incidents if one.service == alert.service), None)


@wrong("find_incident", fails="joins_within_window", hard_coded=True)
def always_the_example(alert, incidents, window):
    return Incident("T-0001", "search", 4000)


def classifier(on_error="page", on_nonsense="page", sure=0.8, guards=True, number=None, why="fail"):
    async def classify(model, alert):
        try:
            reply = await model.achat([system(CLASSIFIER_PROMPT), user(describe(alert))])
            fields = read_json(reply.text)
            if number:
                fields["confidence"] = number(fields["confidence"])
            assert fields["action"] in {"page", "analyse", "archive"}
            assert 0 <= fields["confidence"] <= 1
        except ModelError:
            return Ruling(on_error, why)
        except Exception:
            return Ruling(on_nonsense, "bad reply")
        is_risky = fields["confidence"] < sure or (guards and alert.is_critical)
        action = "analyse" if is_risky and fields["action"] == "archive" else fields["action"]
        return Ruling(action, fields.get("reason"))

    return classify


right("classify")(classifier())
wrong("classify", fails="pages_on_error")(classifier(on_error="archive"))
wrong("classify", fails="pages_on_nonsense")(classifier(on_nonsense="analyse"))
wrong("classify", fails="doubts_archive")(classifier(sure=0))
wrong("classify", fails="protects_critical")(classifier(guards=False))


@wrong("classify", fails="pages_on_nonsense")
async def converts_text_to_a_number(model, alert):
    return await classifier(number=float)(model, alert)


@wrong("classify", fails="pages_on_error")
async def pages_without_a_reason(model, alert):
    return await classifier(why="")(model, alert)


@wrong("classify", fails="follows_the_model", hard_coded=True)
async def knows_the_spike(model, alert):
    return Ruling("archive" if alert.name == "CpuSpike" else "page", "It says “brief”.")


def fetcher(key=lambda feed, alert: feed.key(alert), is_hit=dict.__contains__, keeps_failure=False):
    async def fetch_evidence(feeds, alert, cache, timeout):
        async def one(feed):
            if not is_hit(cache, key(feed, alert)):
                try:
                    async with asyncio.timeout(timeout):
                        cache[key(feed, alert)] = await feed.fetch(alert)
                except Exception:
                    if keeps_failure:
                        cache[key(feed, alert)] = {}
                    return None
            return cache[key(feed, alert)]

        tasks = {feed.name: asyncio.create_task(one(feed)) for feed in feeds}
        answers = {name: await task for name, task in tasks.items()}
        lines = {k: v for answer in answers.values() for k, v in (answer or {}).items()}
        return lines, [name for name, answer in answers.items() if answer is None]

    return fetch_evidence


right("fetch_evidence")(fetcher())
wrong("fetch_evidence", fails="caches")(fetcher(is_hit=dict.get))
wrong("fetch_evidence", fails="keeps_alerts_apart")(fetcher(key=lambda feed, alert: feed.name))
wrong("fetch_evidence", fails="forgets_failures")(fetcher(keeps_failure=True))


@wrong("fetch_evidence", fails="keeps_alerts_apart")
async def returns_the_whole_cache(feeds, alert, cache, timeout):
    _, missing = await fetcher()(feeds, alert, cache, timeout)
    return {k: v for lines in cache.values() for k, v in lines.items()}, missing


@wrong("fetch_evidence", fails="overlaps")
async def in_turn(feeds, alert, cache, timeout):
    return {k: v for feed in feeds for k, v in (await feed.fetch(alert)).items()}, []


@wrong("fetch_evidence", fails="outlives_bad_feeds", hard_coded=True)
async def waits_as_the_demo_does(feeds, alert, cache, timeout):
    return await fetcher()(feeds, alert, cache, 45)


def checker(is_sound, stands=lambda sound, cited: sound and sound == cited):
    def check_cause(diagnosis, evidence):
        sound = [one for one in diagnosis.citations if is_sound(one, evidence)]
        cause = diagnosis.cause if stands(sound, diagnosis.citations) else None
        return replace(diagnosis, cause=cause, citations=tuple(sound))

    return check_cause


def is_quoted(one, evidence):
    return one.id in evidence and one.quote.split() and evidence[one.id].count(one.quote)


right("check_cause")(checker(is_quoted))
wrong("check_cause", fails="catches_false_quote")(checker(lambda one, lines: one.id in lines))
wrong("check_cause", fails="catches_unknown_line")(checker(is_quoted, lambda sound, cited: sound))
wrong("check_cause", fails="needs_a_citation")(checker(is_quoted, list.__eq__))
wrong("check_cause", fails="catches_false_quote")(
    checker(lambda one, lines: is_quoted(one._replace(quote=one.quote.strip()), lines))
)
wrong("check_cause", fails="catches_false_quote")(
    checker(is_quoted, lambda sound, cited: sound and dict(sound).keys() == dict(cited).keys())
)


@wrong("check_cause", fails="catches_unknown_line")
def skips_a_diagnosis_without_a_cause(diagnosis, evidence):
    return checker(is_quoted)(diagnosis, evidence) if diagnosis.cause else diagnosis


@wrong("check_cause", fails="keeps_sound_cause", hard_coded=True)
def always_unknown(diagnosis, evidence):
    return Diagnosis(None, [], diagnosis.guide)


@right("file_ticket")
def step_by_step(desk, alert, urgent, incident):
    if incident is None:
        if desk.find(alert.episode) is None:
            desk.create(alert.episode, alert)
        incident = desk.find(alert.episode)
    return incident if incident.paged or not urgent else desk.page(incident, alert)


@wrong("file_ticket", fails="survives_power_cut")
def found_means_done(desk, alert, urgent, incident):
    return desk.find(alert.episode) or step_by_step(desk, alert, urgent, incident)


@wrong("file_ticket", fails="joins_incident")
def never_upgrades(desk, alert, urgent, incident):
    return incident or step_by_step(desk, alert, urgent, None)


@wrong("file_ticket", fails="repeats_nothing")
def pages_every_time(desk, alert, urgent, incident):
    incident = step_by_step(desk, alert, False, incident)
    return desk.page(incident, alert) if urgent else incident


@wrong("file_ticket", fails="repeats_nothing")
def looks_up_only_urgent_alerts(desk, alert, urgent, incident):
    if urgent or incident:
        return step_by_step(desk, alert, urgent, incident)
    return desk.create(alert.episode, alert)


@wrong("file_ticket", fails="files_new_alert", hard_coded=True)
def always_urgent(desk, alert, urgent, incident):
    return step_by_step(desk, alert, True, None)
