"""A source's time: offsets from timestamps, which frames are due, and catching up when late."""

import math

# No camera sends 500 frames a second, so a shorter step means timestamps in the wrong unit.
_SHORTEST_STEP_S = 0.002
# A timestamp this far ahead of its frame's arrival has jumped. Network jitter stays below it.
_JUMP_S = 0.5
# A camera's clock is compared with ours over this long, and may be off by this factor.
_WINDOW_S, _RATE_TOLERANCE = 1.5, 1.5
# Shorter delays pass by themselves, and a skip loses everything up to the next key frame.
_TOO_LATE_S = 1.5
# Seconds a second by which a camera's clock may fall behind ours without looking like a backlog.
_DRIFT = 0.002
# Skipping must win back this much, or else it is not tried again for a minute.
_LEAST_GAIN_S, _DISTRUST_S = 0.1, 60


class Offsets:
    """Seconds since a recording's first frame, increasing whatever the timestamps do."""

    def __init__(self, period_s: float) -> None:
        self._period_s = period_s
        self._previous: float | None = None
        self.last_s = -period_s

    def next(self, timestamp: float | None) -> float:
        """Raw streams have no timestamps, and joined recordings start theirs again."""
        step = _step(self._previous, timestamp)
        self._previous = timestamp
        self.last_s += step if step > 0 else self._period_s
        return self.last_s


class LiveOffsets:
    """Seconds since a stream's first frame: by its timestamps while they keep pace with our clock.

    Timestamps are the better measure from frame to frame, since frames arrive in bursts.
    """

    def __init__(self, period_s: float) -> None:
        self._period_s = period_s
        self._previous: float | None = None
        self._arrived: float | None = None
        self._offset_s = self._window_s = self._advanced_s = 0.0
        self._pace, self._trusted = "right", True

    def next(self, timestamp: float | None, arrived: float) -> float:
        """`arrived` is on our clock, and `timestamp` on the camera's."""
        if self._arrived is not None:
            elapsed = max(arrived - self._arrived, _SHORTEST_STEP_S)
            step = _step(self._previous, timestamp)
            if not _credible(step, elapsed):
                step = max(elapsed, self._period_s)
            self._compare(step, elapsed)
            self._offset_s += step if self._trusted else elapsed
        self._previous, self._arrived = timestamp, arrived
        return self._offset_s

    def _compare(self, step: float, elapsed: float) -> None:
        """A stall looks slow and then fast. A wrong clock is wrong the same way twice running."""
        self._advanced_s += step
        self._window_s += elapsed
        if self._window_s < _WINDOW_S:
            return
        rate, pace = self._advanced_s / self._window_s, "right"
        if not 1 / _RATE_TOLERANCE < rate < _RATE_TOLERANCE:
            pace = "fast" if rate > 1 else "slow"
        self._trusted = pace == "right" or pace != self._pace
        self._pace, self._advanced_s, self._window_s = pace, 0.0, 0.0


def _step(previous: float | None, timestamp: float | None) -> float:
    return 0 if previous is None or timestamp is None else timestamp - previous


def _credible(step: float, elapsed: float) -> bool:
    return _SHORTEST_STEP_S <= step <= elapsed + _JUMP_S


class Sampler:
    """Picks `fps` frames a second, or all of them for 0."""

    def __init__(self, fps: float) -> None:
        self.period_s = 1 / fps if fps else 0.0
        self._due_s = 0.0

    def takes(self, offset_s: float) -> bool:
        """A frame may be a tenth of a period early, since cameras' timestamps jitter."""
        if offset_s < self._due_s - 0.1 * self.period_s:
            return False
        self._due_s = max(self._due_s + self.period_s, offset_s)
        return True


class Backlog:
    """Says which packets to skip, up to the next key frame, when decoding cannot keep up."""

    def __init__(self) -> None:
        self.late_s = 0.0
        self._least_delay = math.inf
        self._now, self._timestamp = 0.0, math.inf
        self._late_when_skipping: float | None = None
        self._distrusted_until = self._excused_until = -math.inf

    def excuse(self, until: float) -> None:
        """Start no skip before then: the delay has a known cause, and will pass."""
        self._excused_until = until

    def skips(self, now: float, timestamp: float, key_frame: bool) -> bool:
        """`now` is on our clock, and `timestamp` on the camera's."""
        delay, elapsed = now - timestamp, now - self._now
        if not _credible(timestamp - self._timestamp, elapsed + self.late_s):
            self._least_delay = delay - self.late_s  # It says nothing about the delay.
        self._least_delay = min(self._least_delay + _DRIFT * elapsed, delay)
        self._now, self._timestamp = now, timestamp
        if self._late_when_skipping is not None and key_frame:
            # If skipping won no time back, the camera's clock is slow and there was no backlog.
            if delay - self._least_delay > self._late_when_skipping - _LEAST_GAIN_S:
                self._distrusted_until = now + _DISTRUST_S
            self._late_when_skipping = None
        if now < self._distrusted_until:
            self._least_delay = delay
        self.late_s = delay - self._least_delay
        too_late = self.late_s > _TOO_LATE_S and now >= self._excused_until
        if self._late_when_skipping is None and too_late and not key_frame:
            self._late_when_skipping = self.late_s
        return self._late_when_skipping is not None
