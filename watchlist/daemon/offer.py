"""The one link between a camera's reader and the analysis of its frames."""

import threading
from dataclasses import dataclass, field

from watchlist.compute.backend import Frame
from watchlist.daemon.inbox import Inbox
from watchlist.recognition.observe import Observer
from watchlist.recognition.watcher import Watcher


@dataclass(frozen=True)
class Watch:
    """What analysis remembers of one camera. It lasts through reconnections and reloads."""

    name: str
    observer: Observer
    watcher: Watcher


@dataclass(frozen=True)
class Offer:
    """A frame for analysis. Its offset runs on across reconnections. None ends a connection."""

    camera: Watch
    offset_s: float
    frame: Frame | None
    analysed: threading.Event = field(default_factory=threading.Event)


class Outlet:
    """Where a reader leaves its frames, and all that it learns of what became of them."""

    def __init__(self, inbox: Inbox[Offer], watch: Watch) -> None:
        self._inbox, self._watch = inbox, watch
        self._last: Offer | None = None

    def queue(self, offset_s: float, frame: Frame | None) -> None:
        """Leave a frame that must not be lost, waiting for room. None ends a connection."""
        offer = Offer(self._watch, offset_s, frame)
        self._last = offer if frame else None
        self._inbox.append(self._watch.name, offer)

    def replace(self, offset_s: float, frame: Frame) -> bool:
        """Leave a frame in place of any that is still waiting. True if there was one."""
        self._last = Offer(self._watch, offset_s, frame)
        return self._inbox.replace(self._watch.name, self._last, urgent=self.following)

    @property
    def unused(self) -> bool:
        """Whether no frame has been left since the connection was made."""
        return self._last is None

    def analysed(self, wait_s: float | None = 0) -> bool:
        """Whether the last frame has been analysed, within this time."""
        return self._last is not None and self._last.analysed.wait(wait_s)

    @property
    def following(self) -> bool:
        """Whether a face is being followed."""
        return bool(self._watch.observer.tracker.tracks)

    @property
    def quiet(self) -> bool:
        """Whether the frames analysed lately showed nobody."""
        return self._watch.observer.quiet

    @property
    def upright(self) -> bool:
        """Whether the last frame analysed showed a face that cannot be a turned one."""
        return self._watch.observer.upright
