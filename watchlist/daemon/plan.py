"""Which cameras a daemon watches, and how."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from watchlist.compute.source import Source, parse_source
from watchlist.errors import ConfigError
from watchlist.settings import Settings
from watchlist.settings.cameras import Camera, Hours
from watchlist.text import folded


@dataclass(frozen=True)
class CameraPlan:
    """A camera with its defaults filled in and its password read."""

    source: Source
    fps: float
    min_face: int
    passage_gap_s: float
    ignore_zones: tuple[tuple[float, float, float, float], ...] = ()
    hours: tuple[Hours, ...] = ()
    lists: tuple[str, ...] = ()


def plan_cameras(
    settings: Settings,
    sources: Sequence[str] = (),
    fps: float | None = None,
    shard: tuple[int, int] = (0, 1),
) -> list[CameraPlan]:
    """The given sources, which may be configured cameras' names, or else all configured cameras.

    Shard (I, N) takes every Nth of them in name order, from the Ith.
    """
    configured = {camera.name: camera for camera in settings.cameras}
    if not sources and not configured:
        raise ConfigError("name a video file, URL or camera, or list cameras in the config file")
    index, shards = shard
    chosen = sorted(sources or configured) if shards > 1 else list(sources or configured)
    plans, names = [], Counter[str]()
    for text in chosen[index::shards]:
        camera = configured.get(text)
        plan = _plan(settings, camera or Camera(name="unnamed", url=text), fps, bool(camera))
        name = camera.name if camera else plan.source.name
        names[name] += 1
        name += f" ({names[name]})" * (names[name] > 1)
        plans.append(replace(plan, source=replace(plan.source, name=name)))
    return plans


def _plan(settings: Settings, camera: Camera, fps: float | None, configured: bool) -> CameraPlan:
    password = camera.password.reveal() if camera.password else ""
    login = (camera.user, password) if camera.user else None
    return CameraPlan(
        parse_source(camera.url, login, may_be_unplugged=configured),
        next(value for value in (fps, camera.fps, settings.fps) if value is not None),
        camera.min_face or settings.min_face,
        settings.passage_gap_s,
        camera.ignore_zones,
        camera.hours,
        tuple(map(folded, camera.lists)),
    )
