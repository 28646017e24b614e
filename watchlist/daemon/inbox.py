"""Where readers leave frames, and analysis collects them in batches."""

import threading
from collections import deque
from typing import Generic, TypeVar

Item = TypeVar("Item")

BATCH = 8


class Inbox(Generic[Item]):
    """A live camera keeps only its newest frame here. A file waits for room instead."""

    def __init__(self) -> None:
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
        """Leave an item after the sender's others."""
        with self._changed:
            self._changed.wait_for(
                lambda: self._closed or len(self._waiting.get(sender, ())) < BATCH
            )
            self._waiting.setdefault(sender, deque()).append(item)
            self._changed.notify_all()

    def take(self, timeout_s: float, most: int = BATCH) -> list[Item]:
        """Whatever is waiting, up to a batch. The sender served longest ago goes first."""
        batch: list[Item] = []
        with self._changed:
            self._changed.wait_for(lambda: any(self._waiting.values()), timeout_s)
            while turns := [sender for sender, items in self._waiting.items() if items][
                : most - len(batch)
            ]:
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
