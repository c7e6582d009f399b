"""Read a time as monitoring tools write it. What could mean two things is not guessed."""

import re
from datetime import UTC, datetime

from dateutil import parser

YEAR_3000 = 32_503_680_000
LONGEST_TIME = 100
# Hours from UTC. Names that several zones share, such as IST and CST, are left out.
ZONES = {
    **{"UT": 0, "UTC": 0, "GMT": 0, "WET": 0, "WEST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3},
    **{"MSK": 3, "HKT": 8, "SGT": 8, "JST": 9, "KST": 9, "AEST": 10, "AEDT": 11},
    **{"EDT": -4, "EST": -5, "CDT": -5, "MDT": -6, "MST": -7, "PDT": -7, "PST": -8},
}
EPOCH = re.compile(r"[0-9]{9,10}(\.[0-9]+)?|[0-9]{13}([0-9]{3}){0,2}(\.[0-9]+)?")
ISO = re.compile(r"\d{4}-?(\d\d-?\d\d|W\d\d-?\d)([T ]\d\d[\d:.,+Z-]*)?")
# dateutil turns the sign of GMT+1 around, and refuses the name in "+0100 CET".
NAME_BESIDE_OFFSET = re.compile(r"(GMT|UTC) ?(?=[+-]\d)|(?<=[ TC][+-]\d{4}) [A-Z(].*")


def read_time(text: str) -> float | None:
    """Unix time, or None if `text` is not a whole and certain date. With no zone, it is UTC."""
    if len(text) > LONGEST_TIME:
        return None
    try:
        seconds = float(text) if EPOCH.fullmatch(text) else _moment(text.upper()).timestamp()
    except (ValueError, ArithmeticError):
        return None
    while seconds > YEAR_3000 and EPOCH.fullmatch(text):  # milliseconds, or finer
        seconds /= 1000
    return round(seconds, 3) if 0 < seconds < YEAR_3000 else None  # year 1 is Go's "not set"


def _moment(text: str) -> datetime:
    if ISO.fullmatch(text):  # nearly every time is, and dateutil takes 100 times as long
        moment = datetime.fromisoformat(text)
        return moment.replace(tzinfo=moment.tzinfo or UTC)
    text = NAME_BESIDE_OFFSET.sub("", text)
    text = re.sub(r"^(\w{3}, .*) CST$", r"\1 -0600", text)  # as the e-mail standard defines it
    # It is read twice. A part that is missing, or whose order is unclear, comes out differently.
    swap = bool(re.match(r"\d\d?[./ -]\d\d?[./ -]|\d{6}\b", text))
    one = parser.parse(text, default=datetime(2000, 1, 1), tzinfos=_offset)
    other = parser.parse(
        text, default=datetime(2004, 3, 3), tzinfos=_offset, dayfirst=swap, yearfirst=swap
    )
    if one != other:
        raise ValueError(text)
    return one


def _offset(name: str | None, seconds: int | None) -> int:
    if seconds is None and name and name not in ZONES:
        raise ValueError(name)
    return ZONES[name or "UTC"] * 3600 if seconds is None else seconds
