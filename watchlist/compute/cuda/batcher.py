"""Batches the work of threads that each bring a picture or two, as enrolment and evaluation do."""

import threading
from collections.abc import Callable
from concurrent.futures import Future

import torch
from torch import Tensor


class Batcher:
    """Batches of one picture size that arrive during a run share the next. None waits to fill."""

    def __init__(self, run: Callable[[Tensor], Tensor]) -> None:
        self._run = run
        self._turn, self._lock = threading.Lock(), threading.Lock()
        self.waiting: dict[tuple[int, ...], list[tuple[Tensor, Future[Tensor]]]] = {}

    def __call__(self, batch: Tensor) -> Tensor:
        """The caller's own rows of the output."""
        size, answer = tuple(batch.shape[1:]), Future[Tensor]()
        with self._lock:
            self.waiting.setdefault(size, []).append((batch, answer))
        with self._turn:
            if not answer.done():
                with self._lock:
                    batches, answers = zip(*self.waiting.pop(size), strict=True)
                try:
                    output = self._run(torch.cat(batches) if len(batches) > 1 else batch)
                except Exception as error:
                    for each in answers:
                        each.set_exception(error)
                    raise
                for each, rows in zip(answers, output.split([*map(len, batches)]), strict=True):
                    each.set_result(rows)
        return answer.result()
