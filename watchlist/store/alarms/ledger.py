"""A row of numbers for each alarm, so that a year of them is filtered or counted in milliseconds.

Each UTC day's rows lie end to end in one Redis string, which NumPy reads without parsing.
"""

import hashlib
import math
import struct
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, TypeAlias, get_args

from watchlist.store.records import Alarm, Review, State
from watchlist.store.store import Store

if TYPE_CHECKING:
    import numpy as np

Rows: TypeAlias = "np.ndarray[Any, np.dtype[np.void]]"

_DAY = "watchlist:ledger:"  # With a day's number, a string of rows. A dropped row is all zeros.
_DAYS = "watchlist:ledger-days"  # Sorted set: those keys by the day's number.
_PLACES = "watchlist:ledger-places"  # Hash: alarm id -> its day's key, a space, the row's offset.
_CAMERAS = "watchlist:ledger-cameras"  # Set of the names of cameras that have raised an alarm.

STATES: tuple[State, ...] = get_args(State)
"""A row's `state` is a position in this."""

# The outcome comes first, since it is the part that is written again.
_OUTCOME = {"state": "B", "review_s": "f", "last_vote": "d"}
_FACTS = {"time": "d", "id": "Q", "entry": "Q", "camera": "Q", "far": "f"}
_COLUMNS = [(name, f"<{kind}") for name, kind in (_OUTCOME | _FACTS).items()]
_ROW_BYTES = sum(struct.calcsize(kind) for _, kind in _COLUMNS)

LUA = f"""
local function place(id)
  return string.match(redis.call('HGET', '{_PLACES}', id) or '', '(.+) (%d+)')
end
local function add_row(id, day, camera, row)
  if place(id) then return end
  local key = '{_DAY}' .. day
  redis.call('HSET', '{_PLACES}', id, key .. ' ' .. (redis.call('APPEND', key, row) - #row))
  redis.call('ZADD', '{_DAYS}', day, key)
  redis.call('SADD', '{_CAMERAS}', camera)
end
local function set_outcome(id, outcome)
  local key, offset = place(id)
  if key then redis.call('SETRANGE', key, offset, outcome) end
end
local function drop_rows(ids)
  local touched = {{}}
  for _, id in ipairs(ids) do
    local key, offset = place(id)
    if key then
      redis.call('SETRANGE', key, offset, string.rep('\\0', {_ROW_BYTES}))
      redis.call('HDEL', '{_PLACES}', id)
      touched[key] = true
    end
  end
  for key in pairs(touched) do
    if redis.call('BITCOUNT', key) == 0 then
      redis.call('DEL', key)
      redis.call('ZREM', '{_DAYS}', key)
    end
  end
end
"""


def number(record_id: str) -> int:
    """An alarm's or an entry's id, as rows hold it."""
    return int(record_id, 16)


def id_of(held: "int | np.integer[Any]") -> str:
    """The reverse of `number`."""
    return f"{int(held):016x}"


def camera_number(name: str) -> int:
    """A camera's name, as rows hold it."""
    return int.from_bytes(hashlib.blake2b(name.encode(errors="replace"), digest_size=8).digest())


def cameras(store: Store) -> dict[int, str]:
    """Every camera that has raised an alarm, by its number, in name order."""
    names = sorted(name.decode() for name in store.redis.smembers(_CAMERAS))
    return {camera_number(name): name for name in names}


def outcome(alarm: Alarm, review: Review) -> bytes:
    """The second argument of the script function `set_outcome`."""
    times = [vote.time for vote in review.votes] or [math.nan]
    state = STATES.index(review.state)
    return _pack(_OUTCOME.values(), state, times[0] - alarm.time, times[-1])


def new_row(alarm: Alarm, review: Review) -> tuple[str, int, str, bytes]:
    """The arguments of the script function `add_row`."""
    numbers = number(alarm.id), number(alarm.entry), camera_number(alarm.camera)
    facts = _pack(_FACTS.values(), alarm.time, *numbers, alarm.far)
    return alarm.id, int(alarm.time // 86400), alarm.camera, outcome(alarm, review) + facts


def _pack(kinds: Iterable[str], *values: float) -> bytes:
    return struct.pack("<" + "".join(kinds), *values)


def days(store: Store, since: float | None, until: float | None) -> list[bytes]:
    """The keys of the days that have alarms and touch this period."""
    first = "-inf" if since is None else since // 86400
    last = "+inf" if until is None else until // 86400
    return list(store.redis.zrangebyscore(_DAYS, first, last))


def rows(store: Store, since: float | None = None, until: float | None = None) -> Rows:
    """The alarms with `since` <= time < `until`, as a structured array, day by day as stored.

    Its columns are `time`, `id`, `entry`, `camera`, `far`, `state`, `review_s` (seconds from the
    alarm to its first vote) and `last_vote` (a time). The last two are NaN until someone votes.
    """
    import numpy as np

    wanted = days(store, since, until)
    stored = store.redis.mget(wanted) if wanted else []
    table = np.frombuffer(b"".join(filter(None, stored)), _COLUMNS)
    keep = table["time"] != 0
    if since is not None:
        keep &= table["time"] >= since
    if until is not None:
        keep &= table["time"] < until
    return table if keep.all() else table.compress(keep)
