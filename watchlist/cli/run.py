"""`run`."""

import json
import logging
import operator
import os
import re
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from watchlist.cli.alarms import describe
from watchlist.cli.context import BackendChoice, Far, author, list_embedder, load_encoder
from watchlist.cli.output import Json
from watchlist.config import Config, load_config
from watchlist.errors import VideoError
from watchlist.store.records import Alarm
from watchlist.store.store import Store
from watchlist.text import counted, printable

if TYPE_CHECKING:
    from watchlist.daemon.components import Components, Orders
    from watchlist.daemon.plan import CameraPlan
    from watchlist.daemon.service import Service

app = typer.Typer()

log = logging.getLogger(__name__)

_REDIS_TIMEOUT_S = 3  # How long a stalled Redis goes unnoticed. A slow disk takes less.


@app.command()
def run(
    sources: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="SOURCE",
            help="Video files, RTSP or HTTP URLs, /dev/video0, or names from the config file.",
            show_default="every camera in the config file",
        ),
    ] = None,
    far: Far = None,
    fps: Annotated[
        float | None,
        typer.Option(
            metavar="RATE", min=0, help="Frames analysed a second; 0 for all.", show_default="10"
        ),
    ] = None,
    annotate: Annotated[
        Path | None,
        typer.Option(metavar="OUT.mp4", help="Write a video of the alarms, others' faces blurred."),
    ] = None,
    shard: Annotated[
        str,
        typer.Option(
            metavar="I/N", help="Take the Ith of N shares of the cameras, counting from 0."
        ),
    ] = "0/1",
    backend: BackendChoice = None,
    as_json: Json = False,
    quiet: Annotated[
        bool, typer.Option("--quiet", help="Print no alarms, so that no log keeps a name.")
    ] = False,
    log_json: Annotated[bool, typer.Option("--log-json", help="Log as JSON lines.")] = False,
) -> None:
    """Watch video and raise alarms, until the files end or a signal stops it."""
    from watchlist.daemon.components import Orders
    from watchlist.daemon.console import Console
    from watchlist.daemon.memory import reuse_freed_memory
    from watchlist.daemon.metrics import Metrics
    from watchlist.daemon.plan import plan_cameras
    from watchlist.daemon.service import Service

    def read_orders() -> Orders:
        settings = load_config(far=far, fps=fps).settings
        return Orders(plan_cameras(settings, sources or (), fps, _shard(shard)), settings.far)

    def announce(alarm: Alarm, line: dict[str, Any]) -> None:
        if not quiet:
            text = json.dumps(line) if as_json else printable(describe(alarm, line["person"]))
            console.stdout.print(text)

    reuse_freed_memory()
    service = Service(Metrics())
    signal.signal(signal.SIGHUP, lambda *_: service.reload())
    _on_stop(sys.exit)  # Until the cameras are read, there is nothing to finish.
    with closing(Console(service.metrics, log_json)) as console:
        config = load_config(far=far, backend=backend)
        with _assembled(service, config, read_orders(), announce, annotate) as components:
            _on_stop(service.stop)
            problems = service.run(components, read_orders)
        if unprinted := console.stdout.flush(give_up=lambda: service.stop_asked):
            text = f"stdout did not take {counted(unprinted, 'alarm')}; see `watchlist alarms list`"
            if service.stop_asked:
                log.warning(text)
            else:
                problems.append(text)
        for problem in problems:
            console.stderr.print(printable(f"error: {problem}"))
    # A reader may be blocked inside FFmpeg, and must not wake in a half-dismantled interpreter.
    os._exit(bool(problems))


def _on_stop(action: Callable[[], object]) -> None:
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: action())


@contextmanager
def _assembled(
    service: "Service",
    config: Config,
    orders: "Orders",
    announce: Callable[[Alarm, dict[str, Any]], None],
    annotate: Path | None,
) -> Iterator["Components"]:
    """The daemon's parts, with the annotated videos open."""
    from watchlist.daemon.annotate import Annotator
    from watchlist.daemon.components import Components, Outputs
    from watchlist.web.server import application

    settings = config.settings
    # A private server that cannot start will not come by itself.
    patiently = service.once_redis_is_there if settings.redis.url else operator.call
    videos = _videos(annotate, orders.plans) if annotate else {}
    service.serve_health(settings.metrics)
    store = patiently(lambda: Store(config, _REDIS_TIMEOUT_S))
    encoder = load_encoder(config, patiently(lambda: list_embedder(store)))
    with ExitStack() as stack:
        annotators = {
            name: stack.enter_context(closing(Annotator(path, encoder.detector)))
            for name, path in videos.items()
        }
        outputs = Outputs(announce, annotators, application(store, config, encoder))
        yield patiently(
            lambda: Components(
                settings,
                orders,
                store,
                encoder,
                outputs,
                service.workers,
                service.metrics,
                author(),
            )
        )


def _shard(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"(\d+)/([1-9]\d*)", text)
    if not match or int(match[1]) > int(match[2]):
        raise typer.BadParameter("write it as 0/3, 1/3 or 2/3", param_hint="--shard")
    return int(match[1]) % int(match[2]), int(match[2])


def _videos(path: Path, plans: list["CameraPlan"]) -> dict[str, Path]:
    """The annotated video of each source. With several, they are numbered in order."""
    from watchlist.compute.cpu.video import was_written_here

    videos = {
        plan.source.name: path.with_stem(f"{path.stem}-{number}") if len(plans) > 1 else path
        for number, plan in enumerate(plans, 1)
    }
    files = [plan.source.location for plan in plans if not plan.source.live]
    for output in videos.values():
        if output.exists() and any(map(output.samefile, files)):
            raise VideoError(f"{output} is a source, so it cannot be the annotated video")
        # `--annotate *.mp4` takes the first recording for the output.
        if output.is_file() and output.stat().st_size and not was_written_here(output):
            raise VideoError(f"{output} exists, and is no annotated video; choose another name")
    return videos
