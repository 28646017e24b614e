"""The cameras that one daemon is reading."""

from collections.abc import Callable, Iterator
from functools import partial

from watchlist.compute.backend import Backend
from watchlist.daemon.camera import Camera
from watchlist.daemon.plan import CameraPlan
from watchlist.daemon.workers import Workers

_ANNOUNCE_EVERY_S = 0.25


class Fleet:
    """Any thread may iterate over it while another calls `follow`."""

    def __init__(
        self, workers: Workers, backend: Backend, make: Callable[[CameraPlan], Camera]
    ) -> None:
        self._workers, self._backend, self._make = workers, backend, make
        self._cameras: dict[str, Camera] = {}
        self._lookouts: set[Camera] = set()
        self._announcing = False

    def __iter__(self) -> Iterator[Camera]:
        return iter(self._cameras.values())

    @property
    def ended(self) -> bool:
        """Whether there were only files, and all have been read."""
        return bool(self._cameras) and all(camera.reader.ending is not None for camera in self)

    def follow(self, plans: list[CameraPlan]) -> None:
        """Start, change and retire cameras until they match the plans.

        A camera that stays keeps its memory of who is in view, and if it can, its connection.
        """
        wanted = {plan.source.name: plan for plan in plans}
        kept = {c.name: c for c in self if c.name in wanted and _continues(c.plan, wanted[c.name])}
        for camera in self:
            if camera.name in kept:
                camera.follow(wanted[camera.name])
            else:
                camera.retire()
        self._cameras = {name: kept.get(name) or self._start(plan) for name, plan in wanted.items()}
        self._lookouts &= set(self)
        for camera in self:
            if camera.lookout and camera.plan.sub_stream and camera not in self._lookouts:
                self._lookouts.add(camera)
                read = partial(camera.lookout.read, self._backend)
                self._workers.spawn(f"sub-stream of {camera.name}", read)
        if not self._announcing:
            self._announcing = True
            self._workers.repeat("judging cameras", _ANNOUNCE_EVERY_S, self._announce)

    def _start(self, plan: CameraPlan) -> Camera:
        camera = self._make(plan)
        self._workers.spawn(f"camera {camera.name}", partial(camera.reader.read, self._backend))
        return camera

    def _announce(self) -> None:
        for camera in self:
            camera.announce()


def _continues(old: CameraPlan, new: CameraPlan) -> bool:
    return old.source == new.source or (old.source.live and new.source.live)
