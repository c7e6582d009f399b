"""The on-call assistant of a fictional online shop: who it is, and what it was told last month."""

PERSONA = "I am the on-call assistant of a site reliability team. I answer from memory, briefly."

# Small and always relevant: these belong in the prompt.
HUMAN = "The user's name is Noor.\nThe user's pager channel is ops-blue."

DATABASE_TIMEOUT = (
    "Incident 4127: the orders database timeout on 3 March was fixed by raising "
    "the connection pool from 20 to 80."
)

# Many and seldom relevant: these belong in a store that can be searched.
INCIDENTS = (
    "Incident 4102: the expired certificate on the payments gateway was fixed by renewing it.",
    "Incident 4111: the full disk on the logging host was fixed by rotating logs hourly.",
    DATABASE_TIMEOUT,
    "Incident 4133: the memory leak in the thumbnail worker was fixed by pinning its library.",
    "Incident 4140: the stale prices in the search index were fixed by a rebuild.",
    "Incident 4152: the email backlog was fixed by adding two queue consumers.",
)

LATER_INCIDENTS = (
    "Incident 4160: the looping redirect on the mobile site was fixed by purging its cache.",
    "Incident 4171: the missing nightly backup was fixed by correcting a time zone.",
    "Incident 4178: the flood of bot sign-ups was fixed by a rate limit.",
    "Incident 4185: the blank invoice attachments were fixed by installing two fonts.",
)

# A month later, the monitoring system sends the assistant this alert.
ALERT = "Alert: orders database timeout. How was the orders database timeout fixed?"

SERVICES = ("cart", "catalogue", "login", "shipping", "reviews", "coupons", "wishlist")


def routine(count: int, start: int = 0) -> list[str]:
    """Lines of the kind that fill an operations channel, none of them worth remembering."""
    return [
        f"Deploy {1000 + n} of {SERVICES[n % len(SERVICES)]} finished in {40 + n * 7 % 50} s, "
        f"with {3 + n % 5} replicas healthy, latency steady at {80 + n * 13 % 60} ms and no alarms."
        for n in range(start, start + count)
    ]
