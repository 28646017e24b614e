"""Reviewers' votes, and the rule that turns them into a decision."""

import json
import time
from typing import Any

from redis import Redis

from watchlist.errors import EntryError
from watchlist.settings.daemon import EventKind
from watchlist.settings.store import Retention
from watchlist.store import keys, outbox
from watchlist.store.alarms import ledger
from watchlist.store.alarms.layout import HALF_CONFIRMED, LUA, NOTES
from watchlist.store.alarms.searching import find
from watchlist.store.records import Alarm, Case, Review, Verdict, Vote
from watchlist.store.store import Store
from watchlist.text import clean_label, folded

MAX_NOTE = 500
"""Characters: a few sentences, which still fit on a phone's card."""

_PUT = f"""{LUA}
local index, reviews, pending, half_confirmed, notes, entries, faces, face_expiry = unpack(KEYS)
local id, entry, time, state, json, outcome, voter, notes_json, face_until = unpack(ARGV)
if redis.call('HEXISTS', index, id) == 0 then return end
redis.call('HSET', reviews, id, json)
set_outcome(id, outcome)
redis.call('ZADD', face_expiry, 'XX', face_until, entry .. '/' .. id)
if notes_json ~= '' and redis.call('HEXISTS', entries, entry) == 1 then
  redis.call('HSET', notes, entry .. '/' .. id, notes_json)
end
if state == 'pending' then
  redis.call('ZADD', pending, time, id)
  redis.call('HSET', half_confirmed, id, voter)
  if redis.call('HEXISTS', faces, id) == 0 then close(id) end
else
  dequeue(id)
end
"""


class ReviewError(EntryError):
    """The alarm exists, but as it stands it cannot take this vote."""


def review(
    store: Store,
    alarm_id: str,
    verdict: Verdict,
    reviewer: str,
    note: str | None = None,
    correct: bool = False,
) -> Case:
    """Record a vote. One rejection decides; confirming takes `store.reviewers` people.

    To `correct` a decision sets the earlier votes aside, though they stay on record.
    """
    alarm_id, note = find(store, alarm_id).alarm.id, _clean_note(note)

    def change(pipe: Redis) -> dict[str, Any]:
        case = find(store, alarm_id)
        before = case.review
        if correct:
            _check_correction(before, verdict)
        else:
            _check_vote(before, verdict, reviewer)
        if case.entry is None:
            raise ReviewError("this alarm cannot be judged: its person is no longer listed")
        if not case.has_face:
            raise ReviewError("this alarm cannot be judged: its picture is no longer kept")
        after = before.with_vote(
            Vote(reviewer, time.time(), verdict, note, correct), store.reviewers
        )
        put_review(pipe, store.retention, case.alarm, after)
        if after.decided:
            kind: EventKind = "alarm.confirmed" if verdict == "confirmed" else "alarm.rejected"
            outbox.publish(pipe, kind, alarm=alarm_id)
        details = {"alarm": alarm_id, "entry": case.alarm.entry, "verdict": verdict}
        return details | {"before": before.votes[-1].state} if correct else details

    store.commit(reviewer, "correct" if correct else "review", change)
    return find(store, alarm_id)


def _clean_note(note: str | None) -> str | None:
    if not note or note.isspace():
        return None
    try:
        return clean_label(note, MAX_NOTE)
    except ValueError as error:
        raise EntryError(f"the note {error}") from None


def _check_vote(before: Review, verdict: Verdict, reviewer: str) -> None:
    if before.decided:
        raise ReviewError(f"this alarm was already {before.summary()}")
    if verdict == "confirmed" and before.state == "pending" and not before.awaits(reviewer):
        raise ReviewError(f"this alarm needs a second reviewer, other than {reviewer}")


def _check_correction(before: Review, verdict: Verdict) -> None:
    if not before.votes:
        raise ReviewError("this alarm has no decision to correct")
    if before.votes[-1].state == verdict:
        raise ReviewError(f"this alarm was already {before.summary()}")


def put_review(pipe: Redis, retention: Retention, alarm: Alarm, outcome: Review) -> None:
    """Queue the writes for a review that has votes. Notes lie apart, where erasure finds them."""
    notes = [vote.note for vote in outcome.votes]
    face_s = retention.face_days * 86400
    if outcome.state == "rejected":
        face_s = min(face_s, retention.rejected_face_hours * 3600)
    stored_keys = [keys.ALARM_INDEX, keys.REVIEWS, keys.PENDING, HALF_CONFIRMED, NOTES]
    stored_keys += [keys.ENTRIES, keys.faces(alarm.entry), keys.FACE_EXPIRY]
    values = [alarm.id, alarm.entry, alarm.time, outcome.state, outcome.with_notes([]).dump()]
    values += [ledger.outcome(alarm, outcome), folded(outcome.votes[-1].by)]
    values += [json.dumps(notes) if any(notes) else "", alarm.time + face_s]
    pipe.eval(_PUT, len(stored_keys), *stored_keys, *values)
