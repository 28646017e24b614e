"""What is kept about an alarm beside the stream, which cannot be changed once it is written."""

from watchlist.store import keys
from watchlist.store.alarms import ledger
from watchlist.store.records import Alarm

IMPROVED = "watchlist:alarms-improved"  # Hash: alarm id -> JSON, with a later score and box.
HALF_CONFIRMED = "watchlist:half-confirmed"  # Hash: pending alarm id -> who confirmed, folded.
NOTES = (
    "watchlist:notes"  # Hash: entry id/alarm id -> JSON list, with a note or null for each vote.
)

# A review that is stored as pending, of an alarm that has left PENDING, reads as undecidable.
LUA = f"""{ledger.LUA}
local function dequeue(id)
  redis.call('HDEL', '{HALF_CONFIRMED}', id)
  return redis.call('ZREM', '{keys.PENDING}', id) == 1
end
local function close(id)
  if dequeue(id) then set_outcome(id, string.char({ledger.STATES.index("undecidable")})) end
end
"""
"""Functions for this package's scripts. `close` makes a pending alarm undecidable."""


def member(alarm: Alarm) -> str:
    """How an alarm is named wherever erasure must find it by its entry."""
    return f"{alarm.entry}/{alarm.id}"
