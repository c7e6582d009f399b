import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agentlab.core import AgentlabError
from agentlab.grading.batch.roster import read_roster
from tests.grading.batch.handins import THREE, TWO, ZERO, marks, moodle, results, table, write

CLEAN = "Name,ID,Email\nAda Byron,101,ab@example.org\nBo Díaz,102,bd@example.org\nCy Wu,103,\n"
ROSTERS = {
    "clean": CLEAN.encode(),
    "semicolons in cp1252": CLEAN.replace(",", ";").replace("\n", "\r\n").encode("cp1252"),
    "tabs in UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "a byte-order mark": CLEAN.encode("utf-8-sig"),
    "a title": f"sep=,\nAgents, autumn term,\n,,\n{CLEAN}".encode(),
    "a row of totals": f"{CLEAN}Total,306,\n".encode(),
    "empty rows": CLEAN.replace("\n", "\n,,\n\n").encode(),
    "capitals": CLEAN.replace("Name,ID,Email", " FULL NAME , student id ,E-MAIL").encode(),
    "two name columns": "Surname,First name\nByron,Ada\nDíaz,Bo\nWu,Cy\n".encode(),
    "longer headings": (
        "Student First Name,Student Last Name,Student Email\nAda,Byron,\nBo,Díaz,\nCy,Wu,\n"
    ).encode(),
    "one column": "name\nAda Byron\nBo Díaz\nCy Wu".encode(),
}


@pytest.mark.parametrize("kind", ROSTERS)
def test_a_roster_names_learners_and_lists_who_handed_in_nothing(kind, grade, out, tmp_path):
    write(tmp_path, {"class.csv": ROSTERS[kind]})
    files = {"byronada_101_1_x.ipynb": THREE, "BO_DIAZ/x.ipynb": TWO}
    printed = grade(files, "--roster", "class.csv")
    assert marks(out) == [("Ada Byron", 3), ("Bo Díaz", 2)]
    assert results(out)["missing"] == ["Cy Wu"]
    assert "Handed in nothing:\n  Cy Wu" in printed
    name, _, score, note = table(out / "marks.csv")[-1]
    assert (name, score, note) == ("Cy Wu", "", "Handed in nothing.")


def test_a_file_may_bear_a_login_or_an_id(grade, out, tmp_path):
    write(tmp_path, {"class.csv": CLEAN})
    files = {"ab.ipynb": THREE, "00102/x.ipynb": TWO, "dee.ipynb": ZERO}
    printed = grade(files, "--roster", "class.csv")
    assert marks(out) == [("Ada Byron", 3), ("Bo Díaz", 2), ("dee", 0)]
    assert "dee: Not on the roster." in printed


def test_namesakes_are_matched_by_id_and_never_by_a_guess(grade, out, tmp_path):
    write(tmp_path, {"class.csv": "Name,ID\nSam Lee,7\nSam Lee,8\n"})
    grade({moodle("Sam Lee", 8): THREE}, "--roster", "class.csv")
    assert table(out / "marks.csv")[1][:3] == ["Sam Lee (8)", "8", "3"]
    assert table(out / "marks.csv")[2] == ["Sam Lee", "7", "", "Handed in nothing."]

    printed = grade({"Sam Lee.ipynb": THREE}, "--roster", "class.csv")
    assert "does not identify one person on the roster" in printed
    assert results(out)["missing"] == []


def test_names_that_differ_by_an_accent_or_their_order_are_two_people(grade, out, tmp_path):
    write(tmp_path, {"class.csv": "Name\nJose\nJosé\nLi Wei\nWei Li\n"})
    grade({"Jose.ipynb": ZERO, "José.ipynb": THREE, "wei_li.ipynb": TWO}, "--roster", "class.csv")
    assert marks(out) == [("Jose", 0), ("José", 3), ("Wei Li", 2)]
    assert results(out)["missing"] == ["Li Wei"]


@pytest.mark.parametrize(("adas_number", "second"), [(101, "Bo Díaz"), (55, "Robert")])
def test_an_id_finds_a_changed_name_only_if_the_ids_are_the_platforms(
    adas_number, second, grade, out, tmp_path
):
    write(tmp_path, {"class.csv": CLEAN})
    files = {moodle("Ada Byron", adas_number): THREE, moodle("Robert", 102): TWO}
    grade(files, "--roster", "class.csv")
    assert marks(out) == [("Ada Byron", 3), (second, 2)]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "is empty"),
        (b"a,b\n1,2\n", "needs a header with Name"),
        (b"PK\3\4", "zip file"),
        (
            b"Voornaam,Achternaam,Email\nAda,Byron,ab@example.org\n",
            "'Voornaam' in class.csv seems to hold names",
        ),
        (b"First name,Achternaam\nAda,Byron\n", "'Achternaam'"),
    ],
)
def test_a_bad_roster_is_refused_before_any_grading(data, cause, grade, engine, tmp_path):
    write(tmp_path, {"class.csv": data})
    with pytest.raises(AgentlabError, match=cause):
        grade({"ada.ipynb": THREE}, "--roster", "class.csv")
    assert engine.seen == []


@settings(max_examples=150)
@given(st.lists(st.sampled_from(["Name", "ID", "Email", "Ada", "7", *',;\t|"\n\r é'])).map("".join))
def test_any_text_is_a_roster_or_a_clear_error(tmp_path, text):
    try:
        roster = read_roster(write(tmp_path, {"class.csv": text}) / "class.csv")
    except AgentlabError as error:
        assert "class.csv" in str(error)
    else:
        assert all(person.name for person in roster.people)


def test_a_header_with_no_rows_is_refused_for_that(tmp_path):
    write(tmp_path, {"class.csv": "Name,ID\n"})
    with pytest.raises(AgentlabError, match="no rows under its header"):
        read_roster(tmp_path / "class.csv")


@pytest.mark.parametrize("rest", ["", "\nCy Wu,3\n", '\n"Wu, Cy",3\n'])
def test_an_open_quote_is_located_and_swallows_nobody(rest, tmp_path):
    write(tmp_path, {"class.csv": f'Name,ID\n"Ada Byron" ,1\n"Bo Díaz,2{rest}'})
    with pytest.raises(AgentlabError, match="line 3: a quotation mark is not closed"):
        read_roster(tmp_path / "class.csv")
