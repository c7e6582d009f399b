"""Answers to lab 28, written from the learner notebook alone."""

from agentlab.workshop.authoring.samples import right, wrong


@right("answer_cache")
class ColdAnswerCache:
    def __init__(self, embedder, clock, threshold=0.95, ttl=3600):
        self.embedder, self.clock, self.threshold, self.ttl = embedder, clock, threshold, ttl
        self.users = {}

    def put(self, query, answer, user):
        entry = self.embedder.embed([query])[0], answer, self.clock.now()
        self.users.setdefault(user, []).append(entry)

    def get(self, query, user):
        new, now = self.embedder.embed([query])[0], self.clock.now()
        live = [(v @ new, a) for v, a, at in self.users.get(user, []) if now - at < self.ttl]
        score, answer = max(live, default=(-2, None))
        return answer if score >= self.threshold else None


@right("replay")
def cold_replay(questions, embedder, threshold):
    stored, hits, bad = [], 0, 0
    for text, intent in questions:
        new = embedder.embed([text])[0]
        score, label = max(((v @ new, i) for v, i in stored), default=(-2, None))
        if score >= threshold:
            hits, bad = hits + 1, bad + (label != intent)
        else:
            stored.append((new, intent))
    return hits, bad


@right("cost_per_request")
def cold_cost_per_request(hit_rate, small_share, large, small, lookup=0.0):
    return lookup + (1 - hit_rate) * (small_share * small + (1 - small_share) * large)


@right("best_threshold")
def cold_best_threshold(results, saving, harm):
    gain, best = max(((h * saving - w * harm, t) for t, (h, w) in results.items()), default=(0, 0))
    return best if gain > 0 else None


@wrong("replay", fails="counts_hits")
def misses_at_the_threshold(questions, embedder, threshold):
    stored, hits, bad = [], 0, 0
    for text, intent in questions:
        new = embedder.embed([text])[0]
        score, label = max(((v @ new, i) for v, i in stored), default=(-2, None))
        if score > threshold:
            hits, bad = hits + 1, bad + (label != intent)
        else:
            stored.append((new, intent))
    return hits, bad


@wrong("best_threshold", fails="can_refuse")
def settles_for_no_gain(results, saving, harm):
    gain, best = max(((h * saving - w * harm, t) for t, (h, w) in results.items()), default=(0, 0))
    return best if gain >= 0 else None


@wrong("answer_cache", fails="expires")
class DeletesWhileLooping(ColdAnswerCache):
    def get(self, query, user):
        new, entries = self.embedder.embed([query])[0], self.users.get(user, [])
        for index, (_, _, at) in enumerate(entries):
            if self.clock.now() - at >= self.ttl:
                del entries[index]
        score, answer = max(((v @ new, a) for v, a, _ in entries), default=(-2, None))
        return answer if score >= self.threshold else None
