from agentlab.core import ModelError, Request
from agentlab.course.lab27.parts.print_shop import LARGE, OverBudget, read_total
from agentlab.workshop.authoring.samples import right, wrong


@right("budget_guard")
class Ledger:
    def __init__(self, model, price, per_request, budget, alert):
        self.model, self.price, self.limit, self.budget = model, price, per_request, budget
        self.alert, self.spent = alert, 0

    def admit(self, messages, max_tokens):
        worst = self.price.of(Request(messages).tokens, max_tokens).dollars
        if worst > min(self.limit, self.budget - self.spent):
            raise OverBudget

    def book(self, dollars):
        before, self.spent = self.spent, self.spent + dollars
        if before / self.budget < 0.8 <= self.spent / self.budget:
            self.alert(self.spent)

    def chat(self, messages, max_tokens):
        self.admit(messages, max_tokens)
        reply = self.model.chat(messages, max_tokens=max_tokens)
        self.book(reply.usage.dollars)
        return reply


@wrong("budget_guard", fails="alerts_once")
class Nags(Ledger):
    def book(self, dollars):
        self.spent += dollars
        if self.spent >= 0.8 * self.budget:
            self.alert(self.spent)


@wrong("budget_guard", fails="limits_each_request")
class RefusesAfterwards(Ledger):
    def chat(self, messages, max_tokens):
        reply = self.model.chat(messages, max_tokens=max_tokens)
        self.admit(messages, max_tokens)
        self.book(reply.usage.dollars)
        return reply


@wrong("budget_guard", fails="never_overspends")
class StopsWhenEmpty(Ledger):
    def admit(self, messages, max_tokens):
        worst = self.price.of(Request(messages).tokens, max_tokens).dollars
        if worst > self.limit or self.spent >= self.budget:
            raise OverBudget


@wrong("budget_guard", fails="counts_real_cost")
class LeavesOutputUncapped(Ledger):
    def chat(self, messages, max_tokens):
        self.admit(messages, max_tokens)
        reply = self.model.chat(messages)
        self.book(reply.usage.dollars)
        return reply


@wrong("budget_guard", fails="limits_each_request", hard_coded=True)
class TheShopsPrice(Ledger):
    def __init__(self, model, price, *rest):
        super().__init__(model, LARGE, *rest)


@wrong("budget_guard", fails="limits_each_request")
class PricesTheLastMessageOnly(Ledger):
    def admit(self, messages, max_tokens):
        super().admit(messages[-1:], max_tokens)


@wrong("budget_guard", fails="counts_real_cost")
class ReadsTheSharedMeter(Ledger):
    def book(self, dollars):
        super().book(self.model.meter.total.dollars - self.spent)


@wrong("budget_guard", fails="counts_real_cost")
class RoundsToCents(Ledger):
    def book(self, dollars):
        super().book(round(dollars, 2))


@wrong("budget_guard", fails="counts_real_cost")
class CountsTheWorstCase(Ledger):
    def chat(self, messages, max_tokens):
        self.admit(messages, max_tokens)
        self.book(self.price.of(Request(messages).tokens, max_tokens).dollars)
        return self.model.chat(messages, max_tokens=max_tokens)


@wrong("budget_guard", fails="counts_real_cost")
class KeepsTheReserveOfAFailedCall(Ledger):
    def chat(self, messages, max_tokens):
        self.admit(messages, max_tokens)
        self.spent += (worst := self.price.of(Request(messages).tokens, max_tokens).dollars)
        reply = self.model.chat(messages, max_tokens=max_tokens)
        self.spent -= worst
        self.book(reply.usage.dollars)
        return reply


@wrong("budget_guard", fails="alerts_once")
class AlertsOnTheWrongLimit(Ledger):
    def book(self, dollars):
        before, self.spent = self.spent, self.spent + dollars
        if before < 0.8 * self.limit <= self.spent:
            self.alert(self.spent)


@right("route")
def down_a_list(order, small, large, complexity, cutoff=0.3):
    for model in [large] if complexity(order) >= cutoff else [small, large]:
        if read_total(reply := model(order)) is not None:
            break
    return reply


@wrong("route", fails="escalates_once")
def never_escalates(order, small, large, complexity, cutoff=0.3):
    return (small if complexity(order) < cutoff else large)(order)


@wrong("route", fails="sends_hard_to_large")
def always_tries_small(order, small, large, complexity, cutoff=0.3):
    reply = small(order)
    return reply if complexity(order) < cutoff and read_total(reply) is not None else large(order)


@wrong("route", fails="sends_easy_to_small")
def zero_is_no_total(order, small, large, complexity, cutoff=0.3):
    if complexity(order) < cutoff and read_total(reply := small(order)):
        return reply
    return large(order)


@wrong("route", fails="obeys_cutoff", hard_coded=True)
def always_three_tenths(order, small, large, complexity, cutoff=0.3):
    return down_a_list(order, small, large, complexity)


@wrong("route", fails="escalates_once")
def looks_for_the_word_total(order, small, large, complexity, cutoff=0.3):
    if complexity(order) < cutoff and "TOTAL: $" in (reply := small(order)):
        return reply
    return large(order)


@wrong("route", fails="sends_hard_to_large")
def falls_back_to_small(order, small, large, complexity, cutoff=0.3):
    for model in [large, small] if complexity(order) >= cutoff else [small, large]:
        if read_total(reply := model(order)) is not None:
            break
    return reply


def same_cents(total, truth):
    return None if total is None else round(total * 100) == round(truth * 100)


def marks(quote, orders, is_correct=same_cents):
    for text, truth in orders:
        try:
            total = read_total(quote(text))
        except ModelError:
            total = None
        yield is_correct(total, truth)


@right("measure")
def in_cents(quote, orders, meter, is_correct=same_cents):
    start = meter.total
    share = list(marks(quote, orders, is_correct)).count(True) / len(orders)
    return [meter.total.dollars / len(orders) - start.dollars / len(orders), share]


@wrong("measure", fails="counts_only_its_own")
def whole_meter(quote, orders, meter):
    share = in_cents(quote, orders, meter)[1]
    return meter.total.dollars / len(orders), share


@wrong("measure", fails="counts_failures")
def drops_failures(quote, orders, meter):
    before = meter.total.dollars
    answered = [mark for mark in marks(quote, orders) if mark is not None]
    return (meter.total.dollars - before) / len(orders), sum(answered) / len(answered)


@wrong("measure", fails="finds_cost_and_quality", hard_coded=True)
def a_hundred_orders(quote, orders, meter):
    return [value * len(orders) / 100 for value in in_cents(quote, orders, meter)]


@wrong("measure", fails="finds_cost_and_quality")
def allows_half_a_cent(*args):
    return in_cents(*args, lambda total, truth: total is not None and abs(total - truth) <= 0.005)


@wrong("measure", fails="finds_cost_and_quality")
def free_is_never_correct(*args):
    return in_cents(*args, lambda total, truth: total and same_cents(total, truth))


@wrong("measure", fails="counts_failures")
def no_total_is_zero(*args):
    return in_cents(*args, lambda total, truth: same_cents(total or 0, truth))


@wrong("measure", fails="finds_cost_and_quality")
def skips_repeated_orders(quote, orders, meter):
    return in_cents(quote, dict(orders).items(), meter)


def sort_out(jobs, ask_now, window, size):
    quotes, batches = {}, []
    for job in jobs:
        if job.can_wait < window:
            quotes[job.id] = ask_now(job.order)
        elif batches and len(batches[-1]) < size:
            batches[-1][job.id] = job.order
        else:
            batches.append({job.id: job.order})
    return quotes, batches


@right("run_jobs")
def urgent_first(jobs, ask_now, service, window=None, size=None):
    quotes, batches = sort_out(jobs, ask_now, window or service.window, size or service.max_size)
    for ticket in list(map(service.submit, batches)):
        quotes |= dict(service.collect(ticket))
    return {job.id: quotes.get(job.id) or ask_now(job.order) for job in jobs}


@wrong("run_jobs", fails="keeps_nobody_waiting")
def a_day_for_each_batch(jobs, ask_now, service):
    quotes, batches = sort_out(jobs, ask_now, service.window, service.max_size)
    for batch in batches:
        quotes.update(service.collect(service.submit(batch)))
    return {job.id: quotes.get(job.id) or ask_now(job.order) for job in jobs}


@wrong("run_jobs", fails="matches_by_id")
def by_position(jobs, ask_now, service):
    quotes, batches = sort_out(jobs, ask_now, service.window, service.max_size)
    for batch, ticket in [(batch, service.submit(batch)) for batch in batches]:
        quotes.update(zip(batch, dict(service.collect(ticket)).values(), strict=False))
    return quotes


@wrong("run_jobs", fails="matches_by_id")
def one_job_for_each_text(jobs, ask_now, service):
    return urgent_first(list({job.order: job for job in jobs}.values()), ask_now, service)


@wrong("run_jobs", fails="makes_up_losses")
def trusts_the_batch(jobs, ask_now, service):
    quotes, batches = sort_out(jobs, ask_now, service.window, service.max_size)
    for ticket in list(map(service.submit, batches)):
        quotes.update(service.collect(ticket))
    return quotes


@wrong("run_jobs", fails="batches_the_patient")
def one_job_a_batch(jobs, ask_now, service):
    return urgent_first(jobs, ask_now, service, size=1)


@wrong("run_jobs", fails="batches_the_patient", hard_coded=True)
def always_a_day(jobs, ask_now, service):
    return urgent_first(jobs, ask_now, service, window=24 * 3600)
