"""Where readers leave frames, and analysis collects them in batches."""

import threading
from collections import deque
from typing import Generic, TypeVar

Item = TypeVar("Item")

# Under overload, an urgent sender is served as if it had waited this many batches longer. More
# follows faces more closely, and takes longer to notice a first face on another camera.
_HEAD_START_BATCHES = 4
# A file may always leave this many items, so that its reader decodes while analysis runs.
_LEAST_ROOM = 2


class Inbox(Generic[Item]):
    """A live camera keeps only its newest frame here. A file waits for room instead."""

    def __init__(self, batch: int) -> None:
        self._batch = batch
        self._changed = threading.Condition()
        self._waiting: dict[str, deque[Item]] = {}
        self._urgent: set[str] = set()
        self._served: dict[str, int] = {}
        self._items_served = 0
        self._closed = False

    def replace(self, sender: str, item: Item, urgent: bool = False) -> bool:
        """Leave an item in place of the sender's others. True if there was one.

        A camera that shows a face is `urgent`: it goes ahead of the others, but never starves them.
        """
        with self._changed:
            if urgent:
                self._urgent.add(sender)
            else:
                self._urgent.discard(sender)
            displaced = bool(self._waiting.get(sender))
            self._waiting[sender] = deque([item])
            self._changed.notify_all()
        return displaced

    def append(self, sender: str, item: Item) -> None:
        """Leave an item after the sender's others. Senders share the room of one batch."""

        def has_room() -> bool:
            share = self._batch // max(len(self._senders()), 1)
            return self._closed or len(self._waiting.get(sender, ())) < max(share, _LEAST_ROOM)

        with self._changed:
            self._changed.wait_for(has_room)
            self._waiting.setdefault(sender, deque()).append(item)
            self._changed.notify_all()

    def take(self, timeout_s: float) -> list[Item]:
        """Whatever is waiting, up to a batch. The sender served longest ago goes first."""
        batch: list[Item] = []
        with self._changed:
            self._changed.wait_for(self._senders, timeout_s)
            while turns := sorted(self._senders(), key=self._place)[: self._batch - len(batch)]:
                for sender in turns:
                    batch.append(self._waiting[sender].popleft())
                    self._items_served += 1
                    self._served[sender] = self._items_served
            self._changed.notify_all()
        return batch

    def close(self) -> None:
        """Release any sender that is waiting for room."""
        with self._changed:
            self._closed = True
            self._changed.notify_all()

    def _place(self, sender: str) -> int:
        head_start = _HEAD_START_BATCHES * self._batch if sender in self._urgent else 0
        return self._served.get(sender, 0) - head_start

    def _senders(self) -> list[str]:
        return [sender for sender, items in self._waiting.items() if items]
