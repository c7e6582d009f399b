import csv
import io
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agentlab.apps.triage.fields import read_time
from agentlab.apps.triage.reading import Intake, read_alerts
from agentlab.core import AgentlabError

START = "2026-03-09T10:00:00Z"
EPOCH = 1773050400
ALERTS = [
    {"labels": {"alertname": name, "severity": "critical"}, "startsAt": START} for name in "ABC"
]


def read(text):
    intake = Intake()
    intake.add(text, "file")
    return intake


def names(intake):
    return [alert.name for alert in intake.alerts]


def lines(intake):
    return [record.line for record in intake.rejected]


@pytest.mark.parametrize("indent", [None, 0, 2])
@pytest.mark.parametrize(
    "values",
    [
        ALERTS,
        [ALERTS],
        [{"alerts": ALERTS}],
        [{"alerts": ALERTS[:1]}, {"alerts": []}, {"alerts": ALERTS[1:]}],
        [[{"alerts": ALERTS[:2]}, {"alerts": ALERTS[2]}]],
        [{"status": "success", "data": {"alerts": ALERTS}}],
        [
            {
                "alerts": ALERTS,
                "title": "[FIRING:3]",
                "message": "x",
                "state": "alerting",
                "orgId": 1,
            }
        ],
    ],
)
def test_every_wrapping_gives_the_same_alerts(values, indent):
    for joint in ("\n", ""):
        intake = read(joint.join(json.dumps(value, indent=indent) for value in values))
        assert [(a.name, a.starts, a.is_critical) for a in intake.alerts] == [
            (name, EPOCH, True) for name in "ABC"
        ]
        assert not intake.rejected


@pytest.mark.parametrize(
    "record",
    [
        {"labels": {"alertname": "A", "severity": "critical", "port": 80, "zone": None}},
        {"Labels": {"AlertName": "A", "Severity": ["critical"], "port": "80"}, "annotations": 7},
        {"labels": ["alertname=A", "severity:critical", {"name": "port", "value": 80}]},
        {"labels": '{alertname="A", severity="critical", port=80}', "status": {"state": "active"}},
        {"alert_name": "A", "severity": "critical", "port": 80, "value": 3, "startsAt": []},
        {"ruleName": "A", "state": "alerting", "tags": {"severity": "critical", "port": 80}},
    ],
)
def test_senders_differ(record):
    (alert,) = read(json.dumps(record)).alerts
    assert alert.labels == {"alertname": "A", "severity": "critical", "port": "80"}
    assert not alert.resolved


def test_an_alert_takes_the_payloads_status_only_if_it_has_none():
    payload = {"status": "Resolved", "alerts": [ALERTS[0], ALERTS[1] | {"status": "firing"}]}
    assert [alert.resolved for alert in read(json.dumps(payload)).alerts] == [True, False]


@pytest.mark.parametrize(
    "text",
    [
        "2026-03-09T11:00:00.000000004+01:00",
        "2026-03-09 10:00",
        "2026/03/09 10:00:00 UTC",
        "Mon, 09 Mar 2026 10:00:00 GMT",
        "Mon, 09 Mar 2026 04:00:00 CST",
        "Mar 9, 2026 10:00 AM",
        "Mar 9, 2026 7:00 pm JST",
        "2026-03-09 07:00:00 PM +09:00",
        "9 Mar 2026 11:00 CET",
        "9 Mar 2026 11:00 UTC+1",
        "Mon Mar 09 2026 11:00:00 GMT+0100 (Central European Standard Time)",
        "2026-03-09 11:00:00 +0100 CET",
        "2026-W11-1T10:00Z",
        "20260309100000",
        "202603091000",
        "20260309T100000Z",
        f"{EPOCH}",
        f"{EPOCH}000",
        f"{EPOCH}000000000",
    ],
)
def test_times(text):
    assert read_time(text) == EPOCH


@pytest.mark.parametrize(
    "text",
    [
        *("03/09/2026 10:00", "13/03/26", "260309", "Mar 9 10:00", "March 2026", "10:00", "Monday"),
        *("9 Mar 2026 10:00 IST", "2026-03-09 10:00 CST", "46090.4", "20260309100000123", ""),
    ],
)
def test_a_time_that_is_unclear_or_partial_is_none(text):
    assert read_time(text) is None


@pytest.mark.parametrize(
    "record",
    [
        {"labels": {"severity": "info", "priority": "P1"}},
        {"labels": {"severity": "3", "level": "FATAL"}},
        {"labels": {"severity": "info"}, "Severity": "critical"},
        {"severity": "SEV-1"},
    ],
)
def test_one_critical_field_makes_an_alert_critical(record):
    assert read(json.dumps(record)).alerts[0].is_critical


@pytest.mark.parametrize("trace", ["x" * 200_000, "at frame\n" * 20_000], ids=["wide", "tall"])
def test_a_long_cell_is_read(trace):
    assert names(read(f'alertname,summary\nA,"{trace}"\nB,short')) == ["A", "B"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("row", ['{{"alertname": "{}", "summary": "déjà €"}}', '{},"déjà €"'])
def test_a_file_cut_anywhere_costs_only_its_last_record(tmp_path, row, encoding):
    whole = "alertname,summary\n" * (row[1] != "{") + f"{row.format('Zoë')}\n"
    data = (whole + row.format("B")).encode(encoding)
    for end in range(len(whole.encode(encoding)), len(data)):
        (tmp_path / "a").write_bytes(data[:end])
        first = read_alerts([tmp_path / "a"]).alerts[0]
        assert (first.name, first.summary) == ("Zoë", "déjà €")


def test_zero_bytes_end_a_record_that_a_crash_cut():
    one, two, three = map(json.dumps, ALERTS)
    intake = read("\0" * 99 + f"{one}\n{two[:20]}" + "\0" * 99 + three)
    assert (names(intake), lines(intake)) == (["A", "C"], [2])
    assert "null bytes" in intake.notes[0]


def test_a_date_and_a_time_in_two_columns():
    assert read("Date,Time,Message\n2026-03-09,10:00:00,x").alerts[0].starts == EPOCH


def test_an_ambiguous_time_is_not_guessed():
    intake = read("alertname,time\nA,01/02/2026 10:00\nB,0001-01-01T00:00:00Z")
    assert [alert.starts for alert in intake.alerts] == [None, None]
    assert "understood: 1 (first on line 2: '01/02/2026 10:00')" in intake.notes[0]


@pytest.mark.parametrize("place", range(4))
@pytest.mark.parametrize(
    "bad",
    [
        "not json",
        '{"labels": {"alertname": "cut',
        '{"labels":',
        '{"alerts": [',
        '{"other": 1}',
        "42",
        "null",
        "[1, 2, 3]",
        "[warn] the sender restarted",
        "}",
        '"cut short", "x": 1}',
        pytest.param('{"a":' * 5000, id="deep"),
    ],
)
def test_a_bad_line_is_reported_once_and_the_rest_go_on(bad, place):
    rows = [json.dumps(alert) for alert in ALERTS]
    rows.insert(place, bad)
    intake = read("\n".join(rows))
    assert (names(intake), lines(intake)) == (list("ABC"), [place + 1])


def test_bad_lines_in_a_row_are_each_reported():
    intake = read(
        "\n".join([json.dumps(ALERTS[0]), '{"a":', "}", '"b', "x", json.dumps(ALERTS[1])])
    )
    assert (names(intake), lines(intake)) == (list("AB"), [2, 3, 4, 5])


def test_a_flaw_in_a_pretty_payload_costs_one_alert():
    text = json.dumps({"alerts": ALERTS, "version": "4"}, indent=2)
    intake = read(text.replace('"B"', "B"))
    assert (names(intake), lines(intake)) == (["A", "C"], [10])
    intake = read(json.dumps({"alerts": [ALERTS[0], 5, ALERTS[2]]}, indent=2))
    assert (names(intake), lines(intake)) == (["A", "C"], [10])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("separator", ",;\t|")
def test_csv_as_spreadsheets_save_it(tmp_path, encoding, separator):
    rows = [["Export"], [], ["Alert Name", "SEVERITY", "Starts At", "Summary"]]
    rows += [["Café", "Critical", START, 'one, "two";\nthree']]
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(rows)
    (tmp_path / "a.txt").write_bytes(text.getvalue().encode(encoding))
    (alert,) = read_alerts([tmp_path / "a.txt"]).alerts
    assert (alert.name, alert.is_critical, alert.starts) == ("Café", True, EPOCH)
    assert alert.summary == 'one, "two";\nthree'


def test_an_open_quote_does_not_swallow_the_rows_below():
    intake = read('alertname,host,summary\nA,h,"oops\nB,h,fine\njunk\nC,h,"a, b"\nD,h,more,cells')
    assert (names(intake), lines(intake)) == (list("BCD"), [2, 4])


def test_a_bad_file_costs_only_itself(tmp_path):
    (tmp_path / "empty").write_text("")
    (tmp_path / "torn").write_text("\n\0\0\0\n".join(map(json.dumps, ALERTS[:2])))
    intake = read_alerts([tmp_path / "empty", tmp_path / "torn"])
    assert (names(intake), lines(intake)) == (["A", "B"], [1])
    with pytest.raises(AgentlabError, match=r"No alert could be read.*is empty"):
        read_alerts([tmp_path / "empty"])


KEYS = ["status", "startsAt", "endsAt", "annotations", "fingerprint", "alerts", "data", "id", "x"]
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=12),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS), inner, max_size=3)
    ),
    max_leaves=6,
)


@settings(max_examples=150)
@given(
    st.dictionaries(st.sampled_from(KEYS), JSON), JSON, st.sampled_from([None, 1]), st.booleans()
)
def test_any_alert_with_labels_is_read(others, label, indent, is_wrapped):
    record = others | {"labels": {"alertname": "A", "extra": label}}
    intake = read(json.dumps({"alerts": [record]} if is_wrapped else record, indent=indent))
    assert (names(intake), intake.rejected) == (["A"], [])


@settings(max_examples=200)
@given(st.integers(1, 400), st.text('{}[]",:\\ a1', max_size=6), st.integers(0, 400))
def test_damage_to_one_line_never_costs_another(cut, junk, resume):
    payload = json.dumps({"alerts": [{"labels": {"alertname": "X"}}] * 3, "version": "4"})
    rows = [json.dumps(ALERTS[0]), payload[:cut] + junk + payload[resume:], json.dumps(ALERTS[2])]
    intake = read("\n".join(rows))
    assert (names(intake)[0], names(intake)[-1]) == ("A", "C")
    assert set(lines(intake)) <= {2}
