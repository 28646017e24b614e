"""Which cameras a daemon watches, and how."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from watchlist.compute.clock import Sampler
from watchlist.compute.source import Source, parse_source
from watchlist.errors import ConfigError, VideoError
from watchlist.recognition.observe import Observer
from watchlist.recognition.passages import Passages
from watchlist.recognition.watcher import Watcher
from watchlist.settings import Settings
from watchlist.settings.cameras import CameraSettings, Hours
from watchlist.store.posts import Origin
from watchlist.text import counted, folded
from watchlist.vision.track import Tracker


class EmptyShard(ConfigError):
    """There are fewer cameras than shards, and none is left for this one."""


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
    sub_stream: Source | None = None
    origin: Origin = "command line"

    def recognisers(self) -> tuple[Observer, Watcher]:
        """What `observe` and `decide` remember of this camera, with nobody seen yet."""
        tracker = Tracker(Sampler(self.fps).period_s)
        observer = Observer(tracker, self.min_face, self.ignore_zones)
        return observer, Watcher(Passages(self.passage_gap_s, tracker.lost_after_s), self.lists)

    def on_duty(self, moment: datetime) -> bool:
        """Whether this local time is within the camera's hours. A file has none."""
        if not (self.hours and self.source.live):
            return True
        return any(span.include(moment) for span in self.hours)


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
    if index >= len(chosen):
        raise EmptyShard(
            f"shard {index}/{shards} is empty: {counted(len(chosen), 'camera')} cannot fill "
            f"{shards} shards"
        )
    plans, uses = [], Counter[str]()
    for text in chosen[index::shards]:
        if camera := configured.get(text):
            plan = _configured(settings, camera, fps)
            plan = replace(plan, origin="shard" if shards > 1 else "config")
        else:
            plan = _plan(
                settings, CameraSettings(name="unnamed", url=text), parse_source(text), fps
            )
        name = plan.source.name
        uses[name] += 1
        if uses[name] > 1:
            plan = replace(plan, source=replace(plan.source, name=f"{name} ({uses[name]})"))
        plans.append(plan)
    return plans


def _configured(settings: Settings, camera: CameraSettings, fps: float | None) -> CameraPlan:
    password = camera.password.reveal() if camera.password else ""
    login = (camera.user, password) if camera.user else None
    ca_file = camera.ca_file.expanduser() if camera.ca_file else None

    def source(setting: str, url: str) -> Source:
        try:
            parsed = parse_source(url, login, may_be_unplugged=True)
        except VideoError as error:
            raise VideoError(f"the {setting} of camera {camera.name}: {error}") from None
        return replace(parsed, name=camera.name, transport=camera.transport, ca_file=ca_file)

    main = source("url", camera.url)
    main = replace(main, rotate=camera.rotate, aspect=camera.aspect, size=camera.size)
    plan = _plan(settings, camera, main, fps)
    if not camera.motion_url:
        return plan
    sub_stream = source("motion_url", camera.motion_url)
    if not (main.live and sub_stream.live):
        raise ConfigError(f"camera {camera.name}: motion_url is for live cameras, not for files")
    return replace(plan, sub_stream=sub_stream)


def _plan(
    settings: Settings, camera: CameraSettings, source: Source, fps: float | None
) -> CameraPlan:
    if fps is None:
        fps = settings.fps if camera.fps is None else camera.fps
    return CameraPlan(
        source,
        fps,
        camera.min_face or settings.min_face,
        settings.passage_gap_s,
        camera.ignore_zones,
        camera.hours,
        tuple(map(folded, camera.lists)),
    )
