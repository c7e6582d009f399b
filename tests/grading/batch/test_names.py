"""Whose file is whose."""

import unicodedata

import pytest

from tests.grading.batch.handins import (
    NOTEBOOK,
    OTHER_LAB,
    THREE,
    TWO,
    ZERO,
    marks,
    moodle,
    results,
    table,
    write,
    zipped,
)

LAYOUTS = {
    "files": ("ada.ipynb", "bo.ipynb", "ada", "bo"),
    "folders": (f"ada/{NOTEBOOK}", f"bo/{NOTEBOOK}", "ada", "bo"),
    "a wrapper": (f"CS 101/ada/{NOTEBOOK}", f"CS 101/bo/labs/{NOTEBOOK}", "ada", "bo"),
    "a folder and a file": (f"autumn/ada/{NOTEBOOK}", "autumn/bo.ipynb", "ada", "bo"),
    "a folder for the lab": ("lab04/ada.ipynb", "lab04/bo.ipynb", "ada", "bo"),
    "the lab in the name": (f"ada_{NOTEBOOK}", "Lab 4 - bo (1).IPYNB", "ada", "bo"),
    "sections": ("section1/ada/x.ipynb", "section2/bo/x.ipynb", "ada", "bo"),
    "dates": ("ada/review_2026_10_31.ipynb", "bo/review_2026_10_31.ipynb", "ada", "bo"),
    "numbers": (f"20417/{NOTEBOOK}", f"20418/{NOTEBOOK}", "20417", "20418"),
    "another ending": ("ada.ipynb.json", "bo.txt", "ada", "bo"),
    "other scripts": ("Zoë Ñu/x.ipynb", "李明/x.ipynb", "Zoë Ñu", "李明"),
    "near names": ("Li An/x.ipynb", "Lian/x.ipynb", "Li An", "Lian"),
    "canvas": (
        f"byronada_101_9001_{NOTEBOOK}",
        "diazbo_LATE_102_9002_my work-1.ipynb",
        "byronada",
        "diazbo",
    ),
    "canvas, anonymous": (
        "anon_aB3xY_9001_x.ipynb",
        "LATE_anon_zK9_9002_x.ipynb",
        "anon_aB3xY",
        "anon_zK9",
    ),
    "moodle": (moodle("Ada Byron", 7), moodle("Bo Díaz", 8, "ada.ipynb"), "Ada Byron", "Bo Díaz"),
    "moodle, older": (
        f"Ada Byron_7_assignsubmission_file_/{NOTEBOOK}",
        f"Bo Díaz_8_assignsubmission_file_{NOTEBOOK}",
        "Ada Byron",
        "Bo Díaz",
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("is_zipped", [True, False])
def test_learners_are_named(layout, is_zipped, grade, out, tmp_path):
    first, second, *names = LAYOUTS[layout]
    files = {first: THREE, second: TWO}
    grade(files if is_zipped else write(tmp_path / "in", files))
    assert marks(out) == [(names[0], 3), (names[1], 2)]
    assert [one["file"] for one in results(out)["submissions"]] == [first, second]


@pytest.mark.parametrize(
    "paths", [("ada.zip", "bo.zip"), ("ada", "bo"), (f"ada/{NOTEBOOK}", f"bo/{NOTEBOOK}")]
)
def test_each_learner_may_be_a_path_of_their_own(paths, grade, out, tmp_path):
    for name, data in {"ada": THREE, "bo": TWO}.items():
        write(tmp_path, {f"{name}/{NOTEBOOK}": data, f"{name}.zip": zipped({NOTEBOOK: data})})
    grade(*paths)
    assert marks(out) == [("ada", 3), ("bo", 2)]


def test_one_learners_folder_alone_is_one_learner(grade, out, tmp_path):
    grade(write(tmp_path / "Bo", {NOTEBOOK: THREE, "lab98.ipynb": OTHER_LAB}))
    assert table(out / "marks.csv")[1:] == [["Bo", "", "3", "1", ""]]


def test_nameless_copies_of_one_lab_are_not_merged(grade, out, tmp_path):
    grade(write(tmp_path / "Monday", {NOTEBOOK: THREE, NOTEBOOK.replace(".", " (1)."): TWO}))
    assert sorted(score for _, score in marks(out)) == [2, 3]
    assert "Monday" not in dict(marks(out))


def test_a_file_under_two_of_the_paths_is_graded_once(grade, out, tmp_path):
    write(tmp_path, {"in/ada.ipynb": THREE, "in/bo.ipynb": TWO})
    grade("in", "in/ada.ipynb", tmp_path / "in")
    assert marks(out) == [("ada", 3), ("bo", 2)]


def test_nested_zips_with_a_mix_of_labs(grade, out):
    inner = zipped({f"work/{NOTEBOOK}": THREE, "more.zip": zipped({"sums.ipynb": OTHER_LAB})})
    grade({"byronada_101_9001_work.zip": inner, "diazbo_102_9002_x.ipynb": OTHER_LAB})
    assert table(out / "grades.csv")[1:] == [
        ["byronada", "98", "byronada_101_9001_work.zip/more.zip/sums.ipynb", "graded", "1", "2"],
        ["byronada", "04", f"byronada_101_9001_work.zip/work/{NOTEBOOK}", "graded", "3", "3"],
        ["diazbo", "98", "diazbo_102_9002_x.ipynb", "graded", "1", "2"],
    ]
    assert table(out / "marks.csv") == [
        ["learner", "id", "lab 04", "lab 98", "note"],
        ["byronada", "101", "3", "1", ""],
        ["diazbo", "102", "", "1", ""],
    ]


def test_a_learner_cannot_hand_in_under_another_name(grade, out):
    grade({moodle("Bo", 8, "x.zip"): zipped({moodle("Ada", 7): THREE}), moodle("Ada", 7): ZERO})
    assert marks(out) == [("Ada", 0), ("Bo", 3)]


@pytest.mark.parametrize("is_zipped", [True, False])
def test_clutter_and_checkpoints_are_skipped(is_zipped, grade, out, tmp_path):
    clutter = [
        f"__MACOSX/ada/._{NOTEBOOK}",
        f"ada/._{NOTEBOOK}",
        "ada/.ipynb_checkpoints/x-checkpoint.ipynb",
        f"ada/{NOTEBOOK.replace('.', '-checkpoint.')}",
        "ada/.venv/lib/example.ipynb",
        "ada/.DS_Store",
        "ada/notes.txt",
        "Thumbs.db",
        "README.md",
    ]
    files = {f"ada/{NOTEBOOK}": TWO, f"bo/{NOTEBOOK}": ZERO}
    files |= {name: THREE if name.endswith(".ipynb") else b"\0\5" for name in clutter}
    grade(files if is_zipped else write(tmp_path / "in", files))
    assert marks(out) == [("ada", 2), ("bo", 0)]


def test_zips_from_windows_and_macos_keep_their_names(grade, out, tmp_path):
    files = {"JosX\\x.ipynb": THREE, unicodedata.normalize("NFD", "Zoë/x.ipynb"): TWO}
    data = zipped(files).replace(b"JosX", "José".encode("cp437"))
    grade(write(tmp_path, {"in.zip": data}) / "in.zip")
    assert marks(out) == [("José", 3), ("Zoë", 2)]


@pytest.mark.parametrize("order", [(THREE, TWO), (TWO, THREE)], ids=["best first", "best last"])
def test_of_two_files_for_one_lab_the_best_counts(order, grade, out):
    printed = grade({"ada.ipynb": order[0], "Ada (1).ipynb": order[1], "bo.ipynb": ZERO})
    counts = {one["score"]: one["counts"] for one in results(out)["submissions"]}
    assert counts == {3: True, 2: False, 0: True}
    assert [row[2] for row in table(out / "marks.csv")[1:]] == ["3", "0"]
    for text in (printed, (out / "class.html").read_text("utf-8")):
        assert "2 files for lab 04. The best counts" in text


@pytest.mark.parametrize(
    ("first", "second", "names"),
    [
        (moodle("Sam Lee", 7), moodle("Sam Lee", 8), ["Sam Lee (7)", "Sam Lee (8)"]),
        ("leesam_7_1_x.ipynb", "leesam_8_2_x.ipynb", ["leesam (7)", "leesam (8)"]),
        ("section1/sam/x.ipynb", "section2/sam/x.ipynb", ["sam (section1)", "sam (section2)"]),
    ],
)
def test_namesakes_are_kept_apart(first, second, names, grade, out):
    printed = grade({first: THREE, second: ZERO})
    assert marks(out) == [(names[0], 3), (names[1], 0)]
    assert "Another learner has this name" in printed
    assert len(list((out / "feedback").iterdir())) == 2


def test_one_learner_in_two_moodle_downloads(grade, out, tmp_path):
    write(tmp_path, {"a.zip": zipped({moodle("Ada", 7): THREE})})
    write(tmp_path, {"b.zip": zipped({moodle("Ada", 31): OTHER_LAB})})
    grade("a.zip", "b.zip")
    assert table(out / "marks.csv")[1:] == [["Ada", "7", "3", "1", ""]]
