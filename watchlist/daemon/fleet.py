"""The cameras that one daemon is reading."""

from collections.abc import Callable, Iterator
from functools import partial

from watchlist.compute.backend import Backend
from watchlist.daemon.camera import Camera
from watchlist.daemon.plan import CameraPlan
from watchlist.daemon.workers import Workers


class Fleet:
    """Any thread may iterate over it while another calls `follow`."""

    def __init__(
        self, workers: Workers, backend: Backend, make: Callable[[CameraPlan], Camera]
    ) -> None:
        self._workers, self._backend, self._make = workers, backend, make
        self._cameras: list[Camera] = []

    def __iter__(self) -> Iterator[Camera]:
        return iter(self._cameras)

    @property
    def ended(self) -> bool:
        """Whether there were only files, and all have been read."""
        return bool(self._cameras) and all(camera.state == "ended" for camera in self._cameras)

    def follow(self, plans: list[CameraPlan]) -> None:
        """Start and retire readers until they match the plans. Unchanged ones are not touched."""
        kept = {camera.plan: camera for camera in self._cameras if camera.plan in plans}
        for camera in self._cameras:
            if camera.plan not in kept:
                camera.retire()
        self._cameras = [kept.get(plan) or self._start(plan) for plan in plans]

    def _start(self, plan: CameraPlan) -> Camera:
        camera = self._make(plan)
        self._workers.spawn(f"camera {camera.name}", partial(camera.read, self._backend))
        return camera
