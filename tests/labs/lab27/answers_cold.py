"""Answers to lab 27, written from the learner notebook alone."""

from agentlab.core import ModelError, Request
from agentlab.course.lab27.parts.print_shop import OverBudget, read_total
from agentlab.workshop.authoring.samples import right, wrong


@right("budget_guard")
class ColdBudgetGuard:
    def __init__(self, model, price, per_request, budget, alert):
        self.model, self.price, self.alert = model, price, alert
        self.per_request, self.budget, self.spent = per_request, budget, 0

    def chat(self, messages, max_tokens):
        worst = self.price.of(Request(messages).tokens, max_tokens).dollars
        if worst > self.per_request or self.spent + worst > self.budget:
            raise OverBudget
        reply = self.model.chat(messages, max_tokens=max_tokens)
        before = self.spent
        self.spent += reply.usage.dollars
        if before < 0.8 * self.budget <= self.spent:
            self.alert(self.spent)
        return reply


@right("route")
def cold_route(order, small, large, complexity, cutoff=0.3):
    if complexity(order) < cutoff and read_total(reply := small(order)) is not None:
        return reply
    return large(order)


@right("measure")
def cold_measure(quote, orders, meter):
    start, good = meter.total.dollars, 0
    for text, true in orders:
        try:
            total = read_total(quote(text))
        except ModelError:
            continue
        good += total is not None and abs(total - true) < 0.005
    return (meter.total.dollars - start) / len(orders), good / len(orders)


@right("run_jobs")
def cold_run_jobs(jobs, ask_now, service):
    slow = [(j.id, j.order) for j in jobs if j.can_wait >= service.window]
    size = service.max_size
    tickets = [service.submit(dict(slow[i : i + size])) for i in range(0, len(slow), size)]
    out = {j.id: ask_now(j.order) for j in jobs if j.can_wait < service.window}
    for ticket in tickets:
        out.update(service.collect(ticket))
    return out | {key: ask_now(order) for key, order in slow if key not in out}


@wrong("measure", fails="finds_cost_and_quality")
def demands_the_exact_total(quote, orders, meter):
    start, good = meter.total.dollars, 0
    for text, true in orders:
        try:
            total = read_total(quote(text))
        except ModelError:
            continue
        good += total is not None and total == true
    return (meter.total.dollars - start) / len(orders), good / len(orders)


@wrong("route", fails="sends_easy_to_small")
def escalates_a_free_quote(order, small, large, complexity, cutoff=0.3):
    if complexity(order) < cutoff and read_total(reply := small(order)):
        return reply
    return large(order)
