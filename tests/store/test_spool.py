import os

import pytest

from tests.support.fakes import alarm, enlist, vectors
from watchlist.store import alarms, erasure


@pytest.mark.parametrize("content", [b"", b"\0" * 300, b'{"id": 1}\nface', b"\xff\n", b"[]\n"])
def test_a_damaged_file_is_set_aside_and_named(store, content, caplog):
    (entry,) = enlist(store, vectors(1))
    store.spool.put(alarm(entry), b"face")
    (damaged,) = store.spool.waiting()
    damaged.write_bytes(content)
    store.spool.put(whole := alarm(entry), b"face")
    assert list(alarms.drain_spool(store)) == [whole]
    (aside,) = store.spool.damaged()
    assert (aside.read_bytes(), store.spool.waiting()) == (content, [])
    assert str(aside) in caplog.text
    erasure.remove(store, entry.id, "tester")
    assert list(store.spool.folder.iterdir()) == []


def test_what_is_set_aside_is_kept_no_longer_than_a_face(store, clocks):
    store.spool.folder.mkdir()
    (store.spool.folder / "stray.alarm1").write_bytes(b"half a face")
    clocks.passes(29 * 86400)
    erasure.catch_up(store)
    assert len(store.spool.damaged()) == 1
    clocks.passes(2 * 86400)
    erasure.catch_up(store)
    assert store.spool.damaged() == []


def test_the_draft_of_a_killed_daemon_is_stored(store):
    (entry,) = enlist(store, vectors(1))
    store.spool.put(raised := alarm(entry), b"face")
    (path,) = store.spool.waiting()
    draft = path.replace(path.with_suffix(".partial"))
    assert list(alarms.drain_spool(store)) == []
    os.utime(draft, (0, 0))
    assert list(alarms.drain_spool(store)) == [raised]


def test_commands_that_only_read_leave_the_spool_alone(site, store):
    (entry,) = enlist(store, vectors(1), ["Ann"])
    store.spool.put(alarm(entry), b"face")
    (store.spool.folder / "0-empty.alarm1").touch()
    assert (site.names(), len(store.spool.waiting())) == (["Ann"], 2)
    assert "0-empty.damaged" in site("renew", "Ann").stderr
    assert (store.spool.waiting(), alarms.pending_count(store)) == ([], 1)
