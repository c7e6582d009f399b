"""Files that users bring, and files that the package keeps."""

import codecs
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentlab.core import AgentlabError
from agentlab.grading.batch.archives import readable_name
from agentlab.support.files import decode, read_text, to_text
from agentlab.support.storage import open_database

TEXT = "The café’s fee is €5.\nIt is due monthly.\n"
SCHEMA = "CREATE TABLE IF NOT EXISTS notes (text);"


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
)
def test_any_usual_encoding_reads_like_a_clean_file(encoding, newline):
    assert decode(TEXT.replace("\n", newline).encode(encoding), "file") == TEXT


@pytest.mark.parametrize(
    ("names", "encoding", "said"),
    [
        ("Ana Muñoz;Luis Pérez;María López", "cp1252", "cp1252"),
        ("Hélène Lemaître;Benoît Roux;Anaïs Noël", "cp1252", "cp1252"),
        ("Łukasz Wiśniewski;Sam Lee", "cp1250", "cp1250"),
        ("Иван Петров;Sam Lee", "cp1251", "cp1251"),
        ("Ayşe Yılmaz;Emre Şahin", "cp1254", "cp1254"),
        ("王小明;李华", "gbk", "gb18030"),
        ("김민준;이서연", "cp949", "cp949"),
        ("山田太郎;佐藤さくら", "cp932", "cp932"),
    ],
)
def test_a_windows_code_page_is_read_and_named(names, encoding, said, capsys):
    text = "Name,ID\n" + "".join(f"{name},1\n" for name in names.split(";"))
    assert decode(text.encode(encoding), "list.csv") == text
    assert f"list.csv is not Unicode, and was read as {said}." in capsys.readouterr().err
    assert decode(text.encode(), "list.csv") == text
    assert not capsys.readouterr().err


def test_a_stray_byte_costs_one_letter_and_is_reported(capsys):
    assert decode(TEXT.encode() + b"Jos\xe9\n", "file") == f"{TEXT}Jos\ufffd\n"
    assert "not valid UTF-8, first on line 3" in capsys.readouterr().err


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-16-le"])
def test_a_file_may_end_inside_a_character(encoding):
    assert decode(f"{TEXT}€".encode(encoding)[:-1], "file") == f"{TEXT}\ufffd"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "cp1252"])
def test_a_log_may_hold_zero_bytes(encoding):
    text = "\0" * 515 + TEXT * 10 + "\0" * 99
    assert decode(text.encode(encoding), "log", allow_zeros=True) == text


@given(st.sampled_from(["", "BM", "\x1b[31m", "# coding: cp1251\n"]), st.text(max_size=30))
def test_utf8_is_never_taken_for_anything_else(start, text):
    text = f"{start}a{text}".replace("\0", "")
    assert to_text(text.encode()) == (text, "")


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        ("Ana Muñoz", "cp437"),
        ("João Conceição", "cp850"),
        ("Łukasz Wiśniewski", "cp852"),
        ("Иван Петров", "cp866"),
        ("王小明", "gbk"),
        ("김민준", "cp949"),
    ],
)
def test_names_in_a_zip_from_windows(name, encoding):
    assert readable_name(f"{name}/lab.ipynb".encode(encoding)) == f"{name}/lab.ipynb"


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b" \n", "empty"),
        (codecs.BOM_UTF8, "empty"),
        (b"%PDF-1.7", "a PDF"),
        (b"PK\x03\x04", "Word"),
        (bytes(range(100)), "not a text file"),
        (b"x" * 101, "limit of 100 bytes"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_not_text_is_refused_with_the_cause(tmp_path, data, cause):
    (tmp_path / "file").write_bytes(data)
    with pytest.raises(AgentlabError, match=cause):
        read_text(tmp_path / "file", 100)


def test_a_folder_and_a_missing_file(tmp_path):
    for path, fix in ((tmp_path, "Name a file"), (tmp_path / "none", "Check the path")):
        with pytest.raises(AgentlabError, match=fix):
            read_text(path, 100)


@given(st.binary(max_size=40))
def test_any_bytes_give_clean_text_or_a_message(data):
    try:
        assert not {"\r", "\0"} & set(decode(data, "file"))
    except AgentlabError as error:
        assert str(error).startswith("file is ")


def test_a_database_keeps_its_rows_and_refuses_an_older_reader(tmp_path):
    path = tmp_path / "new földer" / "notes.db"
    with closing(open_database(path, SCHEMA, version=2)) as database:
        database.execute("INSERT INTO notes VALUES ('kept')")
    with pytest.raises(AgentlabError, match="newer agentlab"):
        open_database(path, SCHEMA, version=1)
    with closing(open_database(path, SCHEMA, version=2)) as database:
        assert database.execute("SELECT * FROM notes").fetchall() == [("kept",)]


def test_each_damaged_database_is_set_aside_and_reported(tmp_path, capsys):
    path = tmp_path / "notes.db"
    for number in (1, 2):
        path.write_text(f"damage {number}" * 99)
        open_database(path, SCHEMA).close()
        assert f"notes.db.damaged-{number}" in capsys.readouterr().err
    assert (tmp_path / "notes.db.damaged-1").read_text().startswith("damage 1")


def test_a_database_that_cannot_be_made(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(AgentlabError, match="writable"):
        open_database(tmp_path / "file" / "notes.db", SCHEMA)
