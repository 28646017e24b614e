"""The times for which each camera was not watched."""

import json
from collections import defaultdict

from watchlist.store.store import Store, Writes

GAPS = "watchlist:camera-gaps"  # Sorted set: JSON of camera, start and seconds, by the gap's end.
# Gaps that start and end within the same ten minutes of the clock are kept as one, which bounds
# what a flapping camera stores.
_SLOT_S = 600


def add(store: Store, pipe: Writes, camera: str, start: float, end: float) -> None:
    """Queue the record of a gap that has ended. It is kept for as long as alarms are."""
    seconds, slot = end - start, end - end % _SLOT_S
    for stored in store.redis.zrangebyscore(GAPS, slot, end):
        other, other_start, other_seconds = json.loads(stored)
        if other == camera and other_start >= slot:
            pipe.zrem(GAPS, stored)
            start, seconds = min(start, other_start), seconds + other_seconds
    pipe.zadd(GAPS, {json.dumps([camera, start, seconds]): end})
    # From the gap's start, so that a clock that leaps ahead erases nothing.
    pipe.zremrangebyscore(GAPS, "-inf", start - store.retention.alarm_days * 86_400)


def totals(store: Store, start: float, end: float) -> dict[str, float]:
    """Each camera's seconds of ended gaps within a period."""
    seconds: dict[str, float] = defaultdict(float)
    for stored, gap_end in store.redis.zrangebyscore(GAPS, f"({start}", "+inf", withscores=True):
        camera, gap_start, length = json.loads(stored)
        if (inside := min(end, gap_end) - max(start, gap_start)) > 0:
            seconds[camera] += length * inside / (gap_end - gap_start)
    return dict(seconds)
