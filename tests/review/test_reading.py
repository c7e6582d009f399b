"""Contracts and policies, as people save them."""

import codecs
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentlab.apps.review.contract import MAX_CHARACTERS, load_contract
from agentlab.apps.review.examples import SAMPLES
from agentlab.apps.review.policy import DEFAULT_POLICY, load_policy
from agentlab.apps.review.sections import MAX_SECTION, split_sections
from agentlab.core import AgentlabError
from tests.review.reviewing import review

TEXTS = {
    load_contract: (SAMPLES / "hosting.txt").read_text("utf-8") + "\n14. Café’s fee is “€5”.\n",
    load_policy: DEFAULT_POLICY.read_text("utf-8") + '"Pénalités" = "It’s at most €5."\n',
}
SAVED_AS = {
    "UTF-16": lambda text: text.encode("utf-16"),
    "UTF-16, big-endian": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
    "UTF-16, no mark": lambda text: text.encode("utf-16-le"),
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "cp1252": lambda text: text.encode("cp1252"),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "CR": lambda text: text.replace("\n", "\r").encode(),
}
REFUSED = {
    "empty": (b"", "is empty"),
    "blank": (codecs.BOM_UTF8 + b" \r\n", "is empty"),
    "binary": (random.Random(0).randbytes(5000), "not a text file"),
    "binary with no zero byte": (bytes(range(1, 128)) * 40, "not a text file"),
    "PNG": (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "not a text file"),
    "PDF": (b"%PDF-1.7\n1 0 obj", "a PDF"),
    "docx": (b"PK\x03\x04\x14\0", "Word"),
    "doc": (b"\xd0\xcf\x11\xe0\xa1\xb1", "Word"),
    "too many bytes": (b"a" * 2_000_001, "over the limit"),
}


@pytest.fixture
def saved(tmp_path):
    def save(data):
        (tmp_path / "file.txt").write_bytes(data.encode() if isinstance(data, str) else data)
        return tmp_path / "file.txt"

    return save


@pytest.mark.parametrize("load", TEXTS)
@pytest.mark.parametrize("form", SAVED_AS)
def test_how_a_file_was_saved_makes_no_difference(load, form, saved):
    clean = load(saved(TEXTS[load]))
    assert load(saved(SAVED_AS[form](TEXTS[load]))) == clean
    assert "€5" in list(clean.values())[-1]


@pytest.mark.parametrize("load", TEXTS)
@pytest.mark.parametrize("kind", REFUSED)
def test_what_is_not_plain_text_is_refused(load, kind, saved):
    data, cause = REFUSED[kind]
    if load is load_policy and kind == "binary with no zero byte":
        cause = "not valid TOML"
    with pytest.raises(AgentlabError, match=rf"file\.txt.*{cause}"):
        load(saved(data))


@pytest.mark.parametrize("load", TEXTS)
def test_a_folder_or_a_wrong_path_is_refused(load, tmp_path):
    with pytest.raises(AgentlabError, match="is a folder"):
        load(tmp_path)
    with pytest.raises(AgentlabError, match="Check the path"):
        load(tmp_path / "absent")


def test_a_contract_at_the_limit_is_reviewed_and_one_past_it_refused(saved):
    clause = "\nThis Agreement is governed by the laws of Delaware."
    filler = "The goods are packed in plain boxes. " * 20_000
    text = filler[: MAX_CHARACTERS - len(clause)] + clause
    assert review(load_contract(saved(text)))[0].finding == "meets"
    with pytest.raises(AgentlabError, match="limit of 400,000"):
        load_contract(saved(text + "."))


@pytest.mark.parametrize(
    ("lines", "said"),
    [
        (["[areas]", '"A" = "x"', '"B" = no quotes'], "line 3"),
        (["[areas]", '"A" = "x"', "“B” = “curly”"], "line 3.*straight quotes"),
        (["[areas]", '"A" = "x"', '"A" = "y"'], "line 3"),
        (["[areas]", '"A" = "x"', '"a" = "y"'], "line 3.*named twice"),
        (["[areas]", "", '"A" = 30'], "line 3.*sentence in quotes"),
        (["[areas]", "", '"A" = " "'], "line 3.*sentence in quotes"),
        (["[areas]", '"A" = "x"', '"B" = "never closed'], "line 3"),
        (["format = 1", '"A" = "x"'], "line 2.*out of place"),
        (["format = 1", "[area]", '"A" = "x"'], "line 2.*out of place"),
        (["format = 2", "[areas]", '"A" = "x"'], "line 1.*format 2"),
        (["[areas]"], "0 areas"),
        (["[areas]", *(f'a{n} = "x"' for n in range(101))], "101 areas"),
    ],
)
def test_a_mistake_in_a_policy_is_located(lines, said, saved):
    with pytest.raises(AgentlabError, match=said):
        load_policy(saved("\n".join(lines)))


def test_an_area_is_known_in_any_letter_case(saved):
    policy = load_policy(saved('[Areas]\n"ANTI ASSIGNMENT"\xa0= "Assignment must need consent."'))
    [item] = review(load_contract(SAMPLES / "hosting.txt"), policy)
    assert (item.section_id, item.finding) == ("11", "meets")


def test_sections_that_run_on_are_cut_at_headings_and_not_at_references():
    text = (
        "AGREEMENT. 1. Scope. See Section 2. Fees rise by 2.5 Percent. "
        "2. Fees. Buyer shall pay each invoice in 30 days, "
        "by cheque or by transfer. 2.1 Taxes are extra, as in 1. Above. 3. Law. Ohio law governs."
    )
    assert list(split_sections(text)) == ["preamble", "1", "2", "2.1", "3"]


PIECES = ["1. ", "2.1 ", "2. ", "ARTICLE IV ", "Section 3", "\n", "Fees. ", "and so " * 400, "(a) "]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=5)).map("".join))
def test_sections_lose_no_word_and_none_is_too_long(text):
    sections = split_sections(text).values()
    assert " ".join(sections).split() == text.split()
    assert all(0 < len(section) <= MAX_SECTION for section in sections)


def test_a_policy_with_a_huge_number_is_refused(saved):
    with pytest.raises(AgentlabError, match="not valid TOML"):
        load_policy(saved(b"format = " + b"9" * 5000))
