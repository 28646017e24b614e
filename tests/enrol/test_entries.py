import time

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.support.fakes import enlist, vectors
from watchlist.errors import EntryError
from watchlist.store import audit, entries, entry_index, erasure
from watchlist.text import unaccented


@pytest.fixture
def people(store):
    tony, zoe, _ = made = enlist(store, vectors(3), ["Tony Blair", "Zoë Øster", "Ann [*] O"])
    entries.edit(store, tony.id, {"ref": "B-17", "lists": ["yard"]}, "tester")
    entries.edit(store, zoe.id, {"reason": "Café theft", "lists": ["shop", "yard"]}, "tester")
    return list(entries.by_ids(store, [entry.id for entry in made]).values())


def names(store, *arguments, **options):
    found, total = entries.search(store, *arguments, **options)
    return [entry.name.split()[0] for entry in found], total


def test_search_finds_any_part_of_a_name_ref_or_reason(store, people, monkeypatch):
    monkeypatch.setattr(entry_index, "_PAGE", 2)
    assert names(store, "blair") == names(store, "b-1") == (["Tony"], 1)
    assert names(store, "ZOE oster") == names(store, "theft cafe") == (["Zoë"], 1)
    assert names(store, "[*]") == (["Ann"], 1)
    assert names(store, people[0].id[:8]) == names(store, "zoe blair") == ([], 0)
    assert names(store, "o", 1, 1) == names(store, "", 1, 1) == (["Tony"], 3)
    assert names(store, "o", on="yard") == names(store, on="yard") == (["Tony", "Zoë"], 2)


def test_whoever_has_expired_is_hidden_before_the_purge(store, people):
    (gone,) = enlist(store, vectors(1), ["Tony Old"], expires=time.time() - 1, ignore=True)
    assert (names(store, "tony"), names(store)[1]) == ((["Tony"], 1), 3)
    assert (entries.count(store), entries.ignored_count(store)) == (3, 0)
    with pytest.raises(entries.NotListedError):
        entries.find(store, gone.id)


def test_a_person_is_found_by_name_id_or_ref_and_a_slip_gets_a_suggestion(store, people):
    tony, zoe, _ = people
    assert {entries.find(store, t).id for t in ("tony  BLAIR", tony.id, "B-17")} == {tony.id}
    for typed, meant in [("Blair", tony), ("Tony Bliar", tony), ("Zoe Oster", zoe)]:
        with pytest.raises(EntryError, match=rf"did you mean {meant.name}\?"):
            entries.find(store, typed)
    with pytest.raises(EntryError, match=r"Xavier is not on the list$"):
        entries.find(store, "Xavier")
    entries.edit(store, zoe.id, {"name": "B-17"}, "tester")
    with pytest.raises(EntryError, match="2 people"):
        entries.find(store, "B-17")


def test_a_list_is_known_while_someone_is_on_it(store, people):
    assert entries.known_lists(store, ["Yard", "shop"]) == ["shop", "yard"]
    erasure.remove(store, people[1].id, "tester")
    with pytest.raises(EntryError, match="no list 'shop'; the lists are default, yard"):
        entries.known_lists(store, ["shop"])
    assert entries.known_lists(store, ["shop"], also={"shop"}) == ["shop"]


def test_only_a_longer_expiry_is_a_renewal(store, people):
    tony, first = people[0], len(list(audit.read(store)))
    assert entries.renew(store, tony.id, tony.expires - 9, "tester") == tony
    assert entries.renew(store, tony.id, tony.expires + 9, "tester").expires == tony.expires + 9
    entries.edit(store, tony.id, {"expires": tony.expires, "name": tony.name}, "tester")
    records = [(record["action"], record["fields"]) for record in audit.read(store, first)]
    assert records == [("renew", ["expires"]), ("edit", ["expires"])]


LABELS = st.text("aAéß*\\ 李", min_size=1, max_size=4).map(str.strip).filter(bool)


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(name=LABELS, reason=LABELS, ref=st.none() | LABELS, on=st.sampled_from("xy"), word=LABELS)
def test_the_indexes_follow_every_edit(store, people, name, reason, ref, on, word):
    changes = {"name": name, "reason": reason, "ref": ref, "lists": [on]}
    entry = entries.edit(store, people[0].id, changes, "tester")
    text = unaccented(f"{name} {ref or ''} {reason}")
    matches = all(part in text for part in unaccented(word).split())
    assert (entry in entries.search(store, word)[0]) == matches
    assert entries.list_names(store) == sorted({"default", "shop", "yard", on})
    assert list(entries.with_refs(store)) == ([entry] if ref else [])
    assert store.redis.zcard(entry_index.TEXTS) == 3
