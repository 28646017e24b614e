"""A packed row for each alarm, so that a report counts a period without parsing its alarms."""

import hashlib
import math
import struct
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from watchlist.store.records import Alarm, Review
from watchlist.store.store import Store, Writes

if TYPE_CHECKING:
    from numpy.typing import NDArray

STATES = ("pending", "confirmed", "rejected", "undecidable")
"""A row's `state` is its place here."""

_DAY_S = 86400
_DAYS = "watchlist:tally-days"  # Sorted set of the days since 1970 that have had a row.
_CAMERAS = "watchlist:tally-cameras"  # Hash: a row's `camera` -> the camera's name.

_PACKED = struct.Struct("<d16sQfB")
_ROW = [("time", "<f8"), ("entry", "S16"), ("camera", "<u8"), ("review_s", "<f4"), ("state", "u1")]


def _rows_key(day: int) -> str:
    """Hash: alarm id -> row, for one day in UTC."""
    return f"watchlist:tally:{day}"


def add(pipe: Writes, alarm: Alarm) -> None:
    """Queue the row of an alarm that nobody has reviewed, unless it has a row already."""
    pipe.hsetnx(_register(pipe, alarm), alarm.id, _row(alarm, Review()))


def put(pipe: Writes, alarm: Alarm, review: Review) -> None:
    """Queue the row of an alarm as its review now stands."""
    pipe.hset(_register(pipe, alarm), alarm.id, _row(alarm, review))


def drop(pipe: Writes, alarms: Iterable[Alarm]) -> None:
    """Queue the removal of these alarms' rows."""
    for alarm in alarms:
        pipe.hdel(_rows_key(int(alarm.time // _DAY_S)), alarm.id)


def between(store: Store, start: float, end: float) -> tuple["NDArray[Any]", dict[int, str]]:
    """The rows from `start` up to `end`, and the name of each row's `camera`.

    `review_s` is the time until the first verdict, and NaN without one.
    """
    import numpy as np

    pipe = store.redis.pipeline(transaction=False)
    for day in store.redis.zrangebyscore(_DAYS, start // _DAY_S, end // _DAY_S):
        pipe.hvals(_rows_key(int(day)))
    *days, cameras = pipe.hgetall(_CAMERAS).execute()
    rows = np.frombuffer(b"".join(map(b"".join, days)), _ROW)
    names = {int(number): name.decode(errors="replace") for number, name in cameras.items()}
    return rows[(rows["time"] >= start) & (rows["time"] < end)], names


def _register(pipe: Writes, alarm: Alarm) -> str:
    day = int(alarm.time // _DAY_S)
    pipe.zadd(_DAYS, {day: day})
    pipe.hset(_CAMERAS, _camera_number(alarm.camera), alarm.camera)
    return _rows_key(day)


def _camera_number(name: str) -> int:
    return int.from_bytes(hashlib.blake2b(name.encode(), digest_size=8).digest())


def _row(alarm: Alarm, review: Review) -> bytes:
    review_s = max(review.votes[0]["time"] - alarm.time, 0) if review.votes else math.nan
    camera, state = _camera_number(alarm.camera), STATES.index(review.state)
    return _PACKED.pack(alarm.time, alarm.entry.encode(), camera, review_s, state)
