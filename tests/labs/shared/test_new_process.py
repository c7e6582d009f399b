import builtins
import datetime as dates
import os
import time
import uuid
from datetime import datetime
from functools import cache, partial
from time import time as now
from zlib import crc32

import pytest

from agentlab.course.shared.new_process import as_in_a_new_process

KEYS = {"kept": "from before"}


@cache
def cached_key(name):
    return uuid.uuid4()


def key_in_a_default(name, keys={}):  # noqa: B006
    return keys.setdefault(name, uuid.uuid4())


def in_two_processes(key_of):
    keys = []
    for _ in range(2):
        with as_in_a_new_process(key_of):
            keys.append(key_of("C-1"))
    return keys


@pytest.mark.parametrize(
    "key_of",
    [
        lambda name: hash(name),
        lambda name: abs(hash((name, "parcel"))) % 1000,
        partial(lambda prefix, name: builtins.hash(prefix + name), "parcel"),
        lambda name: id(name),
        lambda name: os.getpid(),
        lambda name: time.time() // 3600,
        lambda name: now() // 3600,
        lambda name: time.time_ns() // 10**12,
        lambda name: f"{datetime.now():%F}",
        lambda name: f"{dates.datetime.now(dates.UTC):%F}",
        lambda name: KEYS.setdefault(name, uuid.uuid4()),
        lambda name: cached_key(name),
        key_in_a_default,
    ],
)
def test_a_key_that_would_change_at_a_restart_changes(key_of):
    first, second = in_two_processes(key_of)
    assert first != second


@pytest.mark.parametrize(
    "key_of", [lambda name: crc32(name.encode()), lambda name: uuid.uuid5(uuid.NAMESPACE_OID, name)]
)
def test_a_stable_key_stays(key_of):
    assert in_two_processes(key_of) == [key_of("C-1")] * 2


def test_library_code_gets_the_real_values():
    key = uuid.uuid4()  # its __hash__ calls hash()
    table = {key: "found"}
    with as_in_a_new_process(lambda: None):
        assert table[key] == "found"


def test_everything_is_put_back_after_an_error():
    before = hash, id, os.getpid, time.time, now, datetime, dates
    with pytest.raises(KeyError), as_in_a_new_process(lambda: None):
        KEYS["new"] = "lost"
        raise KeyError
    assert (hash, id, os.getpid, time.time, now, datetime, dates) == before
    assert KEYS == {"kept": "from before"}
