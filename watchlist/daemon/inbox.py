"""Where readers leave frames, and analysis collects them in batches."""

import threading
from collections import deque
from collections.abc import Hashable
from typing import Generic, TypeVar

Item = TypeVar("Item")

BATCH = 8


class Inbox(Generic[Item]):
    """A live camera keeps only its newest frame here. A file waits for room instead."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._waiting: dict[Hashable, deque[Item]] = {}
        self._closed = False

    def replace(self, sender: Hashable, item: Item) -> bool:
        """Leave an item, keeping the sender's place in line. True if it displaced one."""
        with self._changed:
            displaced = sender in self._waiting
            self._waiting[sender] = deque([item])
            self._changed.notify_all()
        return displaced

    def append(self, sender: Hashable, item: Item) -> None:
        """Leave an item after the sender's others."""
        with self._changed:
            self._changed.wait_for(
                lambda: self._closed or len(self._waiting.get(sender, ())) < BATCH
            )
            self._waiting.setdefault(sender, deque()).append(item)
            self._changed.notify_all()

    def take(self, timeout_s: float) -> list[Item]:
        """Whatever is waiting, up to a batch, from each sender in turn."""
        batch: list[Item] = []
        with self._changed:
            self._changed.wait_for(lambda: self._waiting, timeout_s)
            while self._waiting and len(batch) < BATCH:
                sender = next(iter(self._waiting))
                items = self._waiting.pop(sender)
                batch.append(items.popleft())
                if items:
                    self._waiting[sender] = items
            self._changed.notify_all()
        return batch

    def close(self) -> None:
        """Release any sender that is waiting for room."""
        with self._changed:
            self._closed = True
            self._changed.notify_all()
