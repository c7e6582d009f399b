"""`agentlab grade --course`: points, lateness, hand marks, and mistakes in its two files."""

import zipfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agentlab.core import AgentlabError
from agentlab.grading.term.course_file import Course
from tests.grading.batch.handins import (
    CUT_OFF,
    OTHER_LAB,
    THREE,
    TWO,
    ZERO,
    lab04,
    moodle,
    table,
    text_of,
    write,
    zipped,
)

COURSE = """\
timezone = "Europe/Paris"
{top}
[[assignment]]
name = "Homework 1"
labs = ["04"]
submissions = ["week1.zip"]
points = 30
{first}
[[assignment]]
name = "Homework 2"
labs = ["04", 98]
submissions = "week2"
points = 10
{second}
"""
WEEK_1 = {"ada.ipynb": THREE, "bo.ipynb": TWO}
WEEK_2 = {"Ada/a.ipynb": TWO, "Ada/b.ipynb": OTHER_LAB, "bo/a.ipynb": THREE}
HEADER = "learner,assignment,item,points,adjust,days late,comment,by\n"


@pytest.fixture
def term(grade, out, tmp_path):
    """Write a course in a folder of its own, grade it, and return each row of term.csv."""

    def run(*words, top="", first="", second="", week1=WEEK_1, week2=WEEK_2, sheet=None, files=()):
        course = COURSE.format(top=top, first=first, second=second)
        folder = write(tmp_path / "c", {"course.toml": course, "week1.zip": zipped(week1)})
        write(folder, {**{f"week2/{name}": data for name, data in week2.items()}, **dict(files)})
        (folder / "week2").mkdir(exist_ok=True)
        if sheet is not None:
            write(folder, {"hand-marks.csv": HEADER + sheet})
        run.printed = grade("--course", "c/course.toml", *words)
        return {name.lower(): marks for name, *marks in table(out / "term.csv")[1:]}

    return run


def test_points_are_shared_among_the_exercises_of_all_the_labs(term, out):
    assert term() == {"ada": ["30", "6", "36"], "bo": ["20", "6", "26"]}
    assert table(out / "term.csv")[0] == ["learner", "Homework 1", "Homework 2", "total"]
    assert "bo: Homework 2: No graded file for lab 98" in term.printed
    assert [row[5:] for row in table(out / "canvas-upload.csv")[:2]] == [
        ["Homework 1", "Homework 2"],
        ["30", "10"],
    ]
    assert "Total so far 26 of 40" in text_of(out / "feedback" / "bo.html")


def test_weights_of_exercises_and_of_assignments(term):
    rows = term(first="weights = { parse_review = 4 }\nweight = 40", second="weight = 60")
    assert rows == {"ada": ["30", "6", "76"], "bo": ["10", "6", "49.33"]}


def test_partial_credit_is_the_share_of_criteria_met(term):
    wrong = lab04(parse_review="def parse_review(text, comparison):\n    raise ValueError(text)")
    rows = term(top="partial_credit = true", week1={"ada.ipynb": wrong, "bo.ipynb": ZERO})
    assert (rows["ada"][0], rows["bo"][0]) == ("24", "0")  # two of five criteria ask for a refusal


def attempt(name, time):
    return f"HW_{name}_attempt_2026-10-{time}_x.ipynb"


@pytest.mark.parametrize("due", ["2026-10-05", "2026-10-05T23:59:00", "2026-10-05T21:59:00Z"])
def test_late_penalties_and_extensions(due, term, out):
    times = {
        "ontime": "05-23-59-40",
        "grace": "06-00-09-00",
        "late": "06-00-10-00",
        "later": "07-00-00-00",
        "toolate": "09-12-00-00",
        "extended": "09-12-00-00",
        "waived": "09-12-00-00",
    }
    rows = term(
        top="late_penalty = 10\ngrace_minutes = 10\nmax_days_late = 3",
        first=f"due = {due}\nextensions = {{ extended = 2026-10-08 }}",
        week1={attempt(name, time): THREE for name, time in times.items()},
        week2={},
        sheet="waived,Homework 1,,,,0,,Kim",
    )
    assert [rows[name][0] for name in times] == ["30", "30", "27", "24", "0", "27", "30"]
    assert "2 days late, which costs 20% −6" in text_of(out / "feedback" / "later.html")


def test_the_best_attempt_is_judged_after_its_penalty(term):
    week1 = {attempt("ada", "05-12-00-00"): TWO, attempt("ada", "06-12-00-00"): THREE}
    rules = {"first": "due = 2026-10-05", "week1": week1, "week2": {}}
    assert term(top="late_penalty = 50", **rules)["ada"][0] == "20"
    assert term(top='late_penalty = 50\nattempt = "latest"', **rules)["ada"][0] == "15"


def test_canvas_gives_no_time_so_a_late_file_is_reported(term):
    week1 = {"ada_LATE_1_11_x.ipynb": THREE, "bo_LATE_2_12_x.ipynb": THREE}
    first = "due = 2026-10-05\nextensions = { 2 = 2026-10-09 }"
    rows = term(top="late_penalty = 10", first=first, week1=week1)
    assert (rows["ada"][0], rows["bo"][0]) == ("27", "30")
    assert term.printed.count("but not by how much") == 2


def test_an_unreadable_file_is_never_a_zero(term):
    rules = {"top": 'missing = "zero"\nroster = "class.csv"', "week1": {"ada.ipynb": CUT_OFF}}
    rules |= {"week2": {"ada/a.ipynb": THREE, "ada/b.ipynb": CUT_OFF, "bo/a.ipynb": THREE}}
    rows = term(**rules, files={"class.csv": "Name\nada\nbo\n"})
    assert rows == {"ada": ["", "", ""], "bo": ["0", "6", "6"]}
    sheet = "ada,Homework 1,,12,,,,Kim\nada,Homework 2,triple,2,,,,Kim\n"
    assert term(**rules, sheet=sheet)["ada"] == ["12", "", "12"]
    assert term(**rules, sheet=sheet + "ada,Homework 2,successor,1,,,,Kim")["ada"][1] == "9"


def test_a_total_says_when_it_waits_for_a_mark(term, out):
    term(week2={"ada/a.ipynb": CUT_OFF})
    assert "Homework 2: 0 marks, and 1 waiting for you. 1 learner handed in nothing" in term.printed
    assert "does not include your points for Homework 2" in text_of(out / "feedback" / "ada.html")
    assert "does not include" not in text_of(out / "feedback" / "bo.html")
    page = text_of(out / "class.html")
    assert "ada incomplete · 30 30 waiting bo 20 20 nothing" in page and "1 file not graded" in page


def test_an_assignment_is_found_however_its_accents_are_stored(tmp_path):
    write(tmp_path, {"c.toml": '[[assignment]]\nname = "U\u0308bung"\nlabs = []\npoints = 5'})
    assert Course(tmp_path / "c.toml", {}).assignment("\u00dcbung").points == 5


def test_a_lab_from_another_week_does_not_count(term):
    rows = term(week1={"ada/a.ipynb": THREE, "bo/b.ipynb": OTHER_LAB})
    assert rows["bo"][0] == "" and "week1.zip contains this learner's lab 98" in term.printed


def test_hand_marks_run_nothing_and_say_who_changed_what(term, engine, out):
    term()
    engine.seen = []
    sheet = 'bo,homework 1,parse_review,7.5,,,"Close, <b>but</b>",Kim\nADA,Homework 2,,,-2,,,Lou\n'
    assert term(sheet=sheet) == {"ada": ["30", "4", "34"], "bo": ["27.5", "6", "33.5"]}
    assert engine.seen == []
    assert "bo, Homework 1: was 20, now 27.5 (Kim set parse_review to 7.5" in term.printed
    assert "Kim set parse_review to 7.5. Close, <b>but</b>" in text_of(out / "feedback" / "bo.html")
    assert table(out / "canvas-upload.csv")[3][5] == "27.5"

    assert term("--regrade", "bo", "--assignment", "Homework 1")["bo"][0] == "27.5"
    assert engine.seen == ["bo.ipynb"] and "changed" not in term.printed
    assert term(sheet="")["bo"][0] == "20" and "was 27.5, now 20" in term.printed
    assert [row[3:] for row in table(out / "history.csv") if row[1] == "bo"] == [
        ["20", "27.5", "Kim", "set parse_review to 7.5: Close, <b>but</b>"],
        [
            "27.5",
            "20",
            "",
            "removed the row in which Kim set parse_review to 7.5: Close, <b>but</b>",
        ],
    ]


def test_a_hand_mark_survives_a_new_file_with_a_warning(term):
    term(sheet="bo,Homework 1,,25,,,,Kim")
    assert term(week1={**WEEK_1, "bo.ipynb": THREE})["bo"][0] == "25"
    assert "changed after they were marked by hand" in term.printed


def test_an_excused_assignment_counts_as_the_average(term, out):
    assert term(sheet="bo,Homework 1,,EX,,,,Kim")["bo"] == ["EX", "6", "24"]
    assert table(out / "canvas-upload.csv")[3][5] == "EX"


def test_a_resit_counts_even_if_it_is_worse(term):
    term()
    rows = term(first='resits = "again"', files={"again/Ada/x.ipynb": TWO})
    assert (rows["ada"][0], rows["bo"][0]) == ("20", "20")
    assert "was 30, now 20 (the files that were handed in changed)" in term.printed


def test_a_mark_that_disappears_is_announced_and_its_reports_kept(term, out):
    term()
    term(week1={"ada.ipynb": THREE})
    assert "bo, Homework 1: was 20, now no mark" in term.printed
    assert table(out / "earlier" / "1" / "term.csv")[2][1] == "20"


def test_the_platforms_gradebook_is_filled_by_name(term, out):
    book = (
        "Student,ID,Section,Homework 1 (5),Homework 2 (6),Homework 12 (7)\n"
        "Points Possible,,,60,,1\nada,1,A,55,,1\nbo,2,A,,,1\ncy,3,A,9,,1\n"
    )
    term(top='canvas = "book.csv"', files={"book.csv": book})
    assert [row[5:] for row in table(out / "canvas-upload.csv")[1:]] == [
        ["60", "10"],
        ["60", "6"],
        ["40", "6"],
        ["9", ""],
    ]
    for said in ("was 55, now 60", "the upload is scaled", "gives no points for Homework 2"):
        assert said in term.printed
    term("--assignment", "homework 2", top='canvas = "book.csv"')
    assert table(out / "canvas-upload.csv")[0][5:] == ["Homework 2 (6)"]


def test_moodles_namesakes_are_followed_by_email_and_get_times_and_comments(term, out):
    def worksheet(first, second):
        return (
            "Identifier,Full name,Email,Grade,Maximum Grade,Last modified (submission),"
            "Feedback comments\n"
            f'Participant {first},Sam Lee,a@example.org,,30,"Monday, 5 October 2026, 2:02 PM",Hi.\n'
            f'Participant {second},Sam Lee,b@example.org,,30,"Tuesday, 6 October 2026, 1:00 AM",\n'
        )

    rows = term(
        top="late_penalty = 10",
        first='due = 2026-10-05\nmoodle = "1.csv"',
        second='moodle = "2.csv"',
        week1={moodle("Sam Lee", 7): TWO, moodle("Sam Lee", 8): THREE},
        week2={moodle("Sam Lee", 7): THREE},
        files={"1.csv": worksheet(7, 8), "2.csv": worksheet(8, 7)},
        sheet="a@example.org,Homework 1,,,1,,x < y,Kim",
    )
    assert rows == {
        "sam lee (a@example.org)": ["21", "", "21"],
        "sam lee (b@example.org)": ["27", "6", "33"],
    }
    first, second = (table(out / f"moodle-upload-{n}-homework-{n}.csv")[1:] for n in (1, 2))
    assert [(row[3], row[6]) for row in first] == [("21", "Hi. x &lt; y (Kim)"), ("27", "")]
    assert [row[3] for row in second] == ["", "18"]
    with zipfile.ZipFile(out / "moodle-feedback-2-homework-2.zip") as pages:
        assert b"33 of 40" in pages.read("Sam Lee_7_assignsubmission_file_/feedback.html")


def test_a_file_that_could_be_either_namesakes_gives_neither_a_zero(term):
    rows = term(
        top='missing = "zero"\nroster = "class.csv"',
        week1={"Sam Lee.ipynb": THREE},
        week2={},
        files={"class.csv": "Name,ID\nSam Lee,7\nSam Lee,8\n"},
    )
    assert [marks[0] for marks in rows.values()] == ["", "", "30"]


MISTAKES = {
    "not TOML": ({"first": "due = tomorrow"}, "course.toml is not valid TOML.*line 8"),
    "a misspelt key": ({"second": "wieght = 1"}, 'line 14: .*`wieght`. Did you mean "weight"'),
    "a misplaced key": ({"first": "seed = 1"}, "line 8: Move `seed` above"),
    "a wrong type": ({"top": 'late_penalty = "10%"'}, "line 2: `late_penalty` cannot be '10%'"),
    "not a number": ({"first": "weight = nan"}, "line 8: `weight` cannot be nan"),
    "an unclear date": ({"first": 'due = "01/02/2026"'}, "line 8: .*write it as 2026-10-05"),
    "no such exercise": ({"second": "[assignment.weights]\ntripel = 2"}, 'line 15: .*"triple"'),
    "no such file": ({"second": 'resits = "x.zip"'}, "line 14: .*x.zip does not exist"),
    "a tilde": ({"second": 'resits = "~week2.zip"'}, "line 14: .*~week2.zip does not exist"),
    "the end of time": ({"first": "due = 9999-12-31T23:59:59Z"}, "line 8: .*year is out of range"),
    "an extension that shortens": (
        {"first": "due = 2026-10-05\nextensions = { bo = 2026-09-08 }"},
        'line 9: The extension for "bo" ends before `due`',
    ),
    "one weight": ({"first": "weight = 1"}, "line 9: Give every assignment a `weight`"),
    "no such learner": (
        {"first": "due = 2026-10-05\nextensions = { zed = 2026-10-06 }"},
        'line 9: "zed" is not in this class',
    ),
    "no such column": (
        {"top": 'canvas = "b.csv"', "files": {"b.csv": "Student,ID,Section,HW (5)\nada,1,A,"}},
        "line 4: .*no assignment called 'Homework 1'",
    ),
    "a learner": ({"sheet": "\n\nzed,Homework 1,,1,,,,K"}, 'marks.csv, line 4: "zed" is not in'),
    "an assignment": ({"sheet": "bo,Homework 3,,1,,,,K"}, 'line 2: .*no assignment "Homework 3"'),
    "too many points": ({"sheet": "bo,Homework 1,parse_review,11,,,,K"}, "line 2: 11 is more"),
    "a sign": ({"sheet": "bo,Homework 1,,+2,,,,K"}, 'line 2: .*"adjust"'),
    "a fraction": ({"sheet": "bo,Homework 1,,7/10,,,,K"}, "line 2: .*not a plain number"),
    "a bare decimal comma": ({"sheet": "bo,Homework 1,,7,5,,,,K"}, "line 2: .*more cells"),
    "an open quote": (
        {"sheet": 'bo,Homework 1,,7,,,"Good,K\nada,Homework 1,,8,,,"Yes, good",K'},
        "line 2: a quotation mark is not closed",
    ),
    "nobody's": ({"sheet": "bo,Homework 1,,7,,,,"}, 'line 2: Fill in "by"'),
    "two marks": (
        {"sheet": 'bo,Homework 1,,7,,,"a\n\nb",K\nbo,Homework 1,,8,,,,L'},
        "line 5: .*line 2 gives the points for Homework 1 too",
    ),
    "a heading": (
        {"files": {"hand-marks.csv": "learner,assignment,pionts,by\nbo,Homework 1,2,K"}},
        'Call it "points"',
    ),
}


@pytest.mark.parametrize("kind", MISTAKES)
def test_a_mistake_is_located_and_changes_nothing(kind, term, engine, out):
    changes, message = MISTAKES[kind]
    with pytest.raises(AgentlabError, match=message):
        term(**changes)
    assert engine.seen == [] and not out.exists()


VALUES = [
    "0",
    "-1",
    "1e99",
    "true",
    '""',
    '"04"',
    '"."',
    "[]",
    "[[]]",
    "{}",
    "{ a = 1 }",
    "12:00:00",
]
VALUES += ["0001-01-01T00:00:00+14:00", "9999-12-31", '"\\u0000"', '"~nobody/x"']
KEYS = ["name", "labs", "points", "due", "weights", "extensions", "resits", "timezone", "roster"]


@settings(max_examples=300)
@given(
    *[st.dictionaries(st.sampled_from(KEYS), st.sampled_from(VALUES), max_size=n) for n in (1, 2)]
)
def test_any_course_file_is_read_or_has_its_mistake_located(tmp_path, top, own):
    own = {"name": '"a"', "labs": '"04"', "points": "1", **own}
    lines = [*top.items(), ("[[assignment]] #", ""), *own.items()]
    write(tmp_path, {"c.toml": "\n".join(f"{key} = {value}" for key, value in lines)})
    try:
        (assignment,) = Course(Path(tmp_path, "c.toml"), {}).assignments
    except AgentlabError as error:
        assert "c.toml, line " in str(error)
    else:
        assert sum(item.points for item in assignment.items) in (
            0,
            pytest.approx(assignment.points),
        )


def test_a_hand_mark_may_be_typed_in_full_width_digits(term):
    assert term(sheet="bo,Homework 1,,\uff17\uff0e\uff15,,,,Kim")["bo"][0] == "7.5"
