"""A source's time: offsets from timestamps, which frames are due, and catching up when late."""

import math

_TOO_LATE_S = 1.5
_DRIFT = 0.002
_DISTRUST_S = 60


class Offsets:
    """Seconds since the first frame, increasing whatever the timestamps do."""

    def __init__(self, period_s: float) -> None:
        self._period_s = period_s
        self._previous: float | None = None
        self.last_s = -period_s

    def next(self, timestamp: float | None) -> float:
        """Raw streams have no timestamps, and joined recordings start theirs again."""
        known = timestamp is not None and self._previous is not None
        step = (timestamp or 0) - (self._previous or 0) if known else 0
        self._previous = timestamp
        self.last_s += step if step > 0 else self._period_s
        return self.last_s


class Sampler:
    """Picks `fps` frames a second, or all of them for 0."""

    def __init__(self, fps: float) -> None:
        self.period_s = 1 / fps if fps else 0.0
        self._due_s = 0.0

    def takes(self, offset_s: float) -> bool:
        """A frame may be slightly early, since cameras' timestamps jitter."""
        if offset_s < self._due_s - 0.1 * self.period_s:
            return False
        self._due_s = max(self._due_s + self.period_s, offset_s)
        return True


class Backlog:
    """Says which packets to skip, up to the next key frame, when decoding cannot keep up."""

    def __init__(self) -> None:
        self.late_s = 0.0
        self._least_delay = math.inf
        self._now = 0.0
        self._late_when_skipping: float | None = None
        self._distrusted_until = -math.inf

    def skips(self, now: float, timestamp: float, key_frame: bool) -> bool:
        """`now` is on our clock, and `timestamp` on the camera's."""
        delay = now - timestamp
        self._least_delay = min(self._least_delay + _DRIFT * (now - self._now), delay)
        self._now = now
        if self._late_when_skipping is not None and key_frame:
            # If skipping won no time back, the camera's clock is slow and there was no backlog.
            if delay - self._least_delay > self._late_when_skipping - 0.1:
                self._distrusted_until = now + _DISTRUST_S
            self._late_when_skipping = None
        if now < self._distrusted_until:
            self._least_delay = delay
        self.late_s = delay - self._least_delay
        if self._late_when_skipping is None and self.late_s > _TOO_LATE_S and not key_frame:
            self._late_when_skipping = self.late_s
        return self._late_when_skipping is not None
