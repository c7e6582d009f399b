import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from agentlab.core import AgentlabError, user
from agentlab.memory import LinkedNotes, MemoryStore, MiniLM, Shares, WordEmbedder


def test_two_users_of_one_file_never_mix(tmp_path):
    path = tmp_path / "m.db"
    with MemoryStore(path, "ada") as ada, MemoryStore(path, "bo") as bo:
        for store in (ada, bo, ada):
            store.log(user(f"secret of {store.user}"))
            store.archive(f"secret of {store.user}")
            store.set_block("human", store.user)
        ada.page_out(2, "ada's summary")
        assert bo.queue() == bo.history() == [user("secret of bo")]
        assert bo.search_messages("secret ada") == [user("secret of bo")]
        assert bo.search_archive("secret ada") == ["secret of bo"]
        assert (bo.blocks()["human"], bo.summary(), ada.queue()) == ("bo", "", [])
    with LinkedNotes(path, "ada") as ada, LinkedNotes(path, "bo") as bo:
        hers, his = ada.add("the same secret"), bo.add("the same secret")
        assert his.links == []
        assert bo.search("secret", shares=Shares(similar=1)) == [his]
        with pytest.raises(AgentlabError, match="no note"):
            bo.revise(hers.id, "mine now")


@pytest.mark.parametrize("kind", [MemoryStore, LinkedNotes])
def test_another_embedder_is_refused_and_nothing_is_lost(tmp_path, kind):
    with MemoryStore(tmp_path / "m.db") as store:
        store.archive("disk full")
    with pytest.raises(AgentlabError, match=r"words-384.*words-64"):
        kind(tmp_path / "m.db", embedder=WordEmbedder(64))
    with MemoryStore(tmp_path / "m.db") as store:
        assert store.search_archive("DISK") == ["disk full"]


@settings(max_examples=40)
@given(st.text(max_size=30))
@example("\" OR NEAR(a b) AND NOT text:* ^ -- '; \x00 \ud800")
def test_any_query_is_only_words(noise):
    store, notes = MemoryStore(), LinkedNotes()
    store.log(user("Straße closed"))
    store.archive("Straße closed")
    notes.add("Straße closed")
    query = f'"straße {noise}'
    assert store.search_messages(query) == [user("Straße closed")]
    assert store.search_archive(query) == [n.text for n in notes.search(query)] == ["Straße closed"]


def test_a_search_for_nothing_or_in_nothing_finds_nothing():
    store = MemoryStore()
    store.archive("disk full")
    assert store.search_archive("?") == store.search_archive("kittens") == []
    assert store.search_messages("") == LinkedNotes().search("disk") == []


def test_a_block_has_a_hard_size_and_a_failed_transaction_changes_nothing():
    store = MemoryStore(block_limit=5)
    with pytest.raises(AgentlabError, match="holds 5"), store.transaction():
        store.archive("disk full")
        store.set_block("human", "123456")
    assert (store.search_archive("disk"), store.blocks()["human"]) == ([], "")


def test_a_document_is_searched_by_passage():
    store = MemoryStore()
    store.archive("filler words here. " * 500 + "The valve is blue.")
    (hit,) = store.search_archive("valve")
    assert len(hit) <= 1000
    assert hit.endswith("The valve is blue.")


def test_notes_links_and_context_survive_a_restart(tmp_path):
    with LinkedNotes(tmp_path / "n.db") as notes:
        old = notes.add("The dress rehearsal in the main hall is on Friday")
        notes.add("Buy paint", tags=["scenery"])
        new = notes.add("The dress rehearsal in the main hall is on Sunday")
        notes.revise(old.id, "Moved")
    with LinkedNotes(tmp_path / "n.db") as notes:
        old = notes.get(old.id)
        assert (old.links, new.links) == ([new.id], [old.id])
        assert (old.context, old.tags[0]) == ("Moved", "rehearsal")
        assert notes.search("scenery", 1)[0].text == "Buy paint"


@pytest.mark.parametrize(
    ("shares", "second"),
    [(Shares(), "Biscuit, naturally"), (Shares(0, 0, 0.5), "Her new name suits her well")],
)
def test_a_link_brings_a_note_that_shares_no_word_with_the_query(shares, second):
    notes = LinkedNotes(threshold=0.3)
    texts = ["Her new name suits her well", "Rain fell hard all through last week"]
    for text in [*texts, "Trains run late", "What is the new puppy's name?", "Biscuit, naturally"]:
        notes.add(text)
    assert notes.search("puppy", 2, shares)[1].text == second
    assert notes.search("puppy", 2, Shares(0, 0, 0))[1].text != second


def test_the_word_embedder_sees_words_and_not_meaning():
    car, cars, automobile = WordEmbedder().embed(["The car", "CARS!", "automobile"])
    assert car @ cars == pytest.approx(1)
    assert abs(car @ automobile) < 0.2


def test_minilm_names_what_its_folder_lacks(tmp_path, monkeypatch):
    pytest.importorskip("tokenizers")
    monkeypatch.setenv("AGENTLAB_MINILM", str(tmp_path))
    with pytest.raises(AgentlabError, match=r"has no tokenizer\.json"):
        MiniLM()
    for name in ("tokenizer.json", "model.onnx"):
        (tmp_path / name).write_text("cut short")
    with pytest.raises(AgentlabError, match="Fetch its files again"):
        MiniLM()


@pytest.mark.on_demand
def test_minilm_sees_meaning():
    """It downloads the model."""
    vectors = MiniLM().embed(["car", "automobile", "soup", "", "long " * 2000])
    assert np.linalg.norm(vectors, axis=1) == pytest.approx(1, abs=1e-5)
    assert vectors[0] @ vectors[1] > 0.8 > 0.5 > vectors[0] @ vectors[2]


def test_a_long_message_is_found_as_the_excerpt_with_most_of_the_words():
    filler = "The server was quiet. " * 2_000
    with MemoryStore() as store:
        store.log(user(f"{filler}Then the pagers rang for the server. {filler}"))
        (found,) = store.search_messages("server pager")
    assert "Then the pagers rang" in found.content
    assert found.content[0] == found.content[-1] == "…" and len(found.content.split()) == 64
