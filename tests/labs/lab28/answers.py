import time

import numpy as np

from agentlab.memory import SemanticCache
from agentlab.workshop.authoring.samples import right, wrong


@right("answer_cache")
class OneList:
    def __init__(self, embedder, clock, threshold=0.95, ttl=3600):
        self.embedder, self.now, self.threshold, self.ttl = embedder, clock.now, threshold, ttl
        self.entries = []

    def put(self, query, answer, user):
        self.entries.append({"query": query, "answer": answer, "user": user, "at": self.now()})

    def usable(self, entry, user):
        return entry["user"] == user and self.now() - entry["at"] < self.ttl

    def matches(self, query):
        new, *old = self.embedder.embed([query, *(entry["query"] for entry in self.entries)])
        scores = [float(np.dot(new, vector)) for vector in old]
        order = sorted(range(len(old)), key=lambda n: -scores[n])
        return [self.entries[n] for n in order if scores[n] >= self.threshold]

    def get(self, query, user):
        return next((e["answer"] for e in self.matches(query) if self.usable(e, user)), None)


@wrong("answer_cache", fails="takes_best_match")
class FirstMatch(OneList):
    def matches(self, query):
        return sorted(super().matches(query), key=self.entries.index)


@wrong("answer_cache", fails="keeps_users_apart")
class Leaks(OneList):
    def usable(self, entry, user):
        return super().usable(entry, entry["user"])


@wrong("answer_cache", fails="expires")
class WallClock(OneList):
    def put(self, query, answer, user):
        self.now = time.time
        super().put(query, answer, user)


@wrong("answer_cache", fails="expires")
class RenewsOnHit(OneList):
    def usable(self, entry, user):
        if is_usable := super().usable(entry, user):
            entry["at"] = self.now()
        return is_usable


@wrong("answer_cache", fails="filters_first")
class RanksFirst(OneList):
    def matches(self, query):
        return super().matches(query)[:1]


@wrong("answer_cache", fails="obeys_threshold", hard_coded=True)
class TheProposalsThreshold(OneList):
    def __init__(self, embedder, clock, threshold=0.95, ttl=3600):
        super().__init__(embedder, clock, 0.95, ttl)


@wrong("answer_cache", fails="obeys_threshold")
class Borrowed:
    def __init__(self, embedder, clock, **options):
        self.cache = SemanticCache(embedder, clock=clock, **options)

    def put(self, query, answer, user):
        self.cache.put(query, answer, user=user)

    def get(self, query, user):
        return (hit := self.cache.get(query, user=user)) and hit.answer


@wrong("answer_cache", fails="keeps_users_apart")
class OneEntryForEachText(OneList):
    def put(self, query, answer, user):
        self.entries = [entry for entry in self.entries if entry["query"] != query]
        super().put(query, answer, user)


@wrong("answer_cache", fails="expires")
class NeverStoresAgain(OneList):
    def put(self, query, answer, user):
        if not any((e["query"], e["user"]) == (query, user) for e in self.entries):
            super().put(query, answer, user)


@wrong("answer_cache", fails="expires")
class ExactMatchNeverExpires(OneList):
    def get(self, query, user):
        exact = [e["answer"] for e in self.entries if (e["query"], e["user"]) == (query, user)]
        return exact[-1] if exact else super().get(query, user)


@wrong("answer_cache", fails="expires")
class ZeroMeansTheDefault(OneList):
    def __init__(self, embedder, clock, threshold=0.95, ttl=None):
        super().__init__(embedder, clock, threshold, ttl or 3600)


@wrong("answer_cache", fails="takes_best_match")
class ComparesEntriesOnATie(OneList):
    def matches(self, query):
        found = super().matches(query)
        new, *old = self.embedder.embed([query, *(entry["query"] for entry in found)])
        ranked = sorted(zip([new @ vector for vector in old], found, strict=True), reverse=True)
        return [entry for _, entry in ranked]


def verdicts(questions, embedder, threshold, pick=max, stores_hits=False):
    stored, are_wrong = [], []
    for text, intent in questions:
        (new,) = embedder.embed([text])
        close = [(old @ new, label) for old, label in stored if old @ new >= threshold]
        if close:
            are_wrong.append(pick(close)[1] != intent)
        if stores_hits or not close:
            stored.append((new, intent))
    return np.array(are_wrong, bool)


@right("replay")
def with_numpy_counts(questions, embedder, threshold, **flaws):
    are_wrong = verdicts(questions, embedder, threshold, **flaws)
    return [are_wrong.size, are_wrong.sum()]


@wrong("replay", fails="stores_only_misses")
def stores_everything(*args):
    return with_numpy_counts(*args, stores_hits=True)


@wrong("replay", fails="judges_best_match")
def first_match(*args):
    return with_numpy_counts(*args, pick=lambda close: close[0])


@wrong("replay", fails="counts_hits")
def skips_repeats(questions, *rest):
    return with_numpy_counts(dict.fromkeys(questions), *rest)


@wrong("replay", fails="judges_best_match")
def mixes_up_two_indexes(questions, embedder, threshold):
    stored, hits, mistakes = [], 0, 0
    for text, intent in questions:
        (new,) = embedder.embed([text])
        scores = [old @ new for old in stored]
        if scores and max(scores) >= threshold:
            hits, mistakes = hits + 1, mistakes + (questions[np.argmax(scores)][1] != intent)
        else:
            stored.append(new)
    return hits, mistakes


@wrong("replay", fails="counts_hits")
def one_entry_for_each_intent(questions, embedder, threshold):
    stored, hits, mistakes = {}, 0, 0
    for text, intent in questions:
        (new,) = embedder.embed([text])
        score, label = max(((old @ new, key) for key, old in stored.items()), default=(-2, None))
        if score >= threshold:
            hits, mistakes = hits + 1, mistakes + (label != intent)
        else:
            stored[intent] = new
    return hits, mistakes


@wrong("replay", fails="counts_wrong_hits")
def right_hits_only(*args):
    hits, mistakes = with_numpy_counts(*args)
    return hits - mistakes, mistakes


@wrong("replay", fails="counts_hits", hard_coded=True)
def the_banking_counts(questions, embedder, threshold):
    return (33, 1) if threshold >= 0.95 else (593, 126)


@right("cost_per_request")
def by_subtraction(hit_rate, small_share, large, small, lookup=0.0):
    return large - hit_rate * large - (1 - hit_rate) * small_share * (large - small) + lookup


@wrong("cost_per_request", fails="routes_the_misses")
def share_of_everything(hit_rate, small_share, large, small, lookup=0.0):
    return lookup + small_share * small + (1 - hit_rate - small_share) * large


@wrong("cost_per_request", fails="prices_lookups")
def only_hits_pay(hit_rate, small_share, large, small, lookup=0.0):
    return by_subtraction(hit_rate, small_share, large, small, hit_rate * lookup)


@wrong("cost_per_request", fails="prices_hits", hard_coded=True)
def the_railways_prices(hit_rate, small_share, large, small, lookup=0.0):
    return by_subtraction(hit_rate, small_share, 0.014, 0.001, lookup)


@wrong("cost_per_request", fails="routes_the_misses")
def rounds_the_cost(*args):
    return round(by_subtraction(*args), 6)


@right("best_threshold")
def from_the_top(results, saving, harm, to_beat=0, order=lambda r: sorted(r, reverse=True)):
    chosen = None
    for threshold in order(results):
        hits, mistakes = results[threshold]
        if (gain := (hits - mistakes) * saving + mistakes * (saving - harm)) > to_beat:
            chosen, to_beat = threshold, gain
    return chosen


@wrong("best_threshold", fails="takes_largest_gain")
def zero_is_no_threshold(*args):
    return from_the_top(*args) or None


@wrong("best_threshold", fails="can_refuse")
def least_bad(*args):
    return from_the_top(*args, to_beat=-1e9)


@wrong("best_threshold", fails="breaks_ties_upwards")
def trusts_the_order(*args):
    return from_the_top(*args, order=list)


@wrong("best_threshold", fails="takes_largest_gain")
def most_hits(results, saving, harm):
    return max(results, key=results.get, default=None)


@wrong("best_threshold", fails="takes_largest_gain", hard_coded=True)
def always_the_proposals(results, saving, harm):
    return 0.95
