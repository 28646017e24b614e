"""Whatever happens in whatever order, no alarm is lost and nobody erased comes back."""

import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)
from redis import ConnectionError

from tests.support.fakes import PROFILE, alarm, enlist, vectors
from tests.support.site import Site, until
from watchlist.store import alarms, audit, entries, erasure
from watchlist.store.archive import export, restore
from watchlist.store.mirror import Mirror
from watchlist.store.records import new_id

PICK = st.integers(0, 50)


class Life(RuleBasedStateMachine):
    def __init__(self, folder, clocks):
        super().__init__()
        self.site, self.clocks = Site(Path(tempfile.mkdtemp(dir=folder)) / "home"), clocks
        self.store = self.site.store()
        self.mirror = Mirror(self.store, PROFILE.encoder, PROFILE.rule)
        self.listed, self.erased, self.traces = {}, {}, {}
        self.announced, self.decided, self.exports, self.anchors = [], {}, [], []

    def teardown(self):
        self.site.close()

    def someone(self, pick):
        return list(self.listed.values())[pick % len(self.listed)]

    def trace(self, entry_id):
        """Text that nothing else holds, and that must go when this person does."""
        self.traces.setdefault(entry_id, []).append(text := f"x{new_id()}")
        return text

    @initialize()
    def begin(self):
        self.add()
        self.add()

    @rule()
    def add(self):
        name, ref, jpeg = (f"x{new_id()}" for _ in range(3))
        face = vectors(1, len(self.traces))
        (entry,) = enlist(self.store, face, [name], jpeg.encode(), ref=ref)
        self.listed[entry.id], self.traces[entry.id] = entry, [name, ref, jpeg]

    @precondition(lambda self: self.listed)
    @rule(pick=PICK, field=st.sampled_from(["name", "reason", "ref"]))
    def edit(self, pick, field):
        id_ = self.someone(pick).id
        self.listed[id_] = entries.edit(self.store, id_, {field: self.trace(id_)}, "tester")

    @precondition(lambda self: self.listed)
    @rule(pick=PICK)
    def remove(self, pick):
        entry = self.someone(pick)
        erasure.remove(self.store, entry.id, "tester", f"{entry.name} asked")
        self.erased[entry.id] = self.listed.pop(entry.id)

    @precondition(lambda self: self.listed)
    @rule(pick=PICK)
    def expire(self, pick):
        entry = self.someone(pick)
        entries.edit(self.store, entry.id, {"expires": time.time() + 100}, "tester")
        self.clocks.passes(101)
        assert erasure.purge(self.store).entries == 1
        self.erased[entry.id] = self.listed.pop(entry.id)

    @rule(pick=PICK, stored=st.sampled_from([0, 1, 2]))
    def raise_alarm(self, pick, stored):
        """It may stay in the spool, be stored twice, or be for someone who has just been erased."""
        everyone = [*self.listed.values(), *self.erased.values()]
        raised = alarm(entry := everyone[pick % len(everyone)])
        face = self.trace(entry.id).encode()
        self.store.spool.put(raised, face)
        self.announced.append(raised.id)
        if stored == 2:
            alarms.record(self.store, raised, face)
        if stored or entry.id in self.erased:
            erasure.catch_up(self.store)

    @precondition(lambda self: alarms.pending_count(self.store))
    @rule(pick=PICK, verdict=st.sampled_from(["confirmed", "rejected"]), about=PICK)
    def review(self, pick, verdict, about):
        pending = list(alarms.matching(self.store, alarms.Filter(state="pending")))
        raised = pending[pick % len(pending)].alarm
        alarms.review(self.store, raised.id, verdict, "bo", note=self.trace(raised.entry))
        self.decided[raised.id] = verdict

    @rule()
    def back_up(self):
        self.exports.append(self.site.home.with_name(f"{len(self.exports)}.zip"))
        export(self.store, self.exports[-1], "tester")
        self.anchors.append(audit.verify(self.store))

    @precondition(lambda self: self.exports)
    @rule(pick=PICK)
    def restore_any(self, pick):
        assert restore(self.store, self.exports[pick % len(self.exports)], "tester").entries == 0

    @rule(pick=PICK, remove_first=st.booleans())
    def flush_and_restore(self, pick, remove_first):
        self.back_up()
        if remove_first and self.listed:
            erasure.catch_up(self.store)
            self.back_up()
            self.remove(pick)
        self.store.redis.flushall()
        self.mirror.refresh()
        assert self.mirror.loss
        assert restore(self.site.store(), self.exports[-1], "tester").entries == len(self.listed)

    @rule()
    def leap(self):
        self.clocks.leap(400 * 86400)
        erasure.purge(self.site.store())
        self.clocks.leap(-400 * 86400)

    @rule()
    def restart(self):
        pid = self.store.redis.info("server")["process_id"]
        self.site.kill_server()

        def reopened():
            with suppress(ConnectionError):
                return self.store.redis.info("server")["process_id"] != pid

        until(reopened)
        self.store = self.site.store()

    @invariant()
    def every_alarm_is_kept_once(self):
        cases = list(alarms.history(self.store))
        stored = Counter(case.alarm.id for case in cases)
        spooled = {raised.id for _, raised, _ in self.store.spool.alarms()}
        assert stored | Counter(spooled) == Counter(self.announced)
        assert {c.alarm.id: c.review.state for c in cases if c.review.decided} == self.decided
        assert len(list(alarms.matching(self.store, alarms.Filter()))) == len(cases)

    @invariant()
    def the_list_is_as_it_should_be(self):
        assert {entry.id: entry for entry in entries.starting_with(self.store)} == self.listed
        self.mirror.refresh()
        assert sorted(self.mirror.roster.names) == sorted(e.name for e in self.listed.values())

    @invariant()
    def nobody_erased_can_be_found(self):
        stored = self.site.stored_bytes()
        assert [t for id_ in self.erased for t in self.traces[id_] if t.encode() in stored] == []

    @invariant()
    def the_audit_chain_verifies(self):
        assert all(audit.verify(self.store, anchor) for anchor in [None, *self.anchors[-2:]])


@pytest.mark.parametrize("lives", [3, pytest.param(40, marks=pytest.mark.parts)])
def test_a_stores_life(tmp_path, clocks, lives):
    budget = settings(max_examples=lives, stateful_step_count=25, phases=[Phase.generate])
    run_state_machine_as_test(lambda: Life(tmp_path, clocks), settings=budget)
