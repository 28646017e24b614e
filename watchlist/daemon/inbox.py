"""Where readers leave frames, and analysis collects them in batches."""

import threading
from collections import deque
from typing import Generic, TypeVar

Item = TypeVar("Item")


class Inbox(Generic[Item]):
    """A live camera keeps only its newest frame here. A file waits for room instead."""

    def __init__(self, batch: int) -> None:
        self._batch = batch
        self._changed = threading.Condition()
        self._waiting: dict[str, deque[Item]] = {}
        self._closed = False

    def replace(self, sender: str, item: Item) -> bool:
        """Leave an item in place of the sender's others. True if there was one."""
        with self._changed:
            displaced = bool(self._waiting.get(sender))
            self._waiting[sender] = deque([item])
            self._changed.notify_all()
        return displaced

    def append(self, sender: str, item: Item) -> None:
        """Leave an item after the sender's others. Senders share the room of one batch."""

        def has_room() -> bool:
            share = self._batch // max(len(self._senders()), 1)
            return self._closed or len(self._waiting.get(sender, ())) < max(share, 2)

        with self._changed:
            self._changed.wait_for(has_room)
            self._waiting.setdefault(sender, deque()).append(item)
            self._changed.notify_all()

    def take(self, timeout_s: float) -> list[Item]:
        """Whatever is waiting, up to a batch. The sender served longest ago goes first."""
        batch: list[Item] = []
        with self._changed:
            self._changed.wait_for(self._senders, timeout_s)
            while turns := self._senders()[: self._batch - len(batch)]:
                for sender in turns:
                    self._waiting[sender] = items = self._waiting.pop(sender)
                    batch.append(items.popleft())
            self._changed.notify_all()
        return batch

    def close(self) -> None:
        """Release any sender that is waiting for room."""
        with self._changed:
            self._closed = True
            self._changed.notify_all()

    def _senders(self) -> list[str]:
        return [sender for sender, items in self._waiting.items() if items]
