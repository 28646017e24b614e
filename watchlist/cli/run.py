"""`run`."""

import json
import logging
import os
import re
import signal
import sys
from contextlib import ExitStack, closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from watchlist.cli.alarms import describe
from watchlist.cli.context import BackendChoice, Far, author, load_encoder
from watchlist.cli.output import Json, complain, json_lines, say
from watchlist.config import load_config
from watchlist.errors import VideoError
from watchlist.store.records import Alarm
from watchlist.store.store import Store
from watchlist.text import iso

if TYPE_CHECKING:
    from watchlist.daemon.plan import CameraPlan

app = typer.Typer()

_REDIS_TIMEOUT_S = 3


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
        typer.Option(min=0, help="Frames analysed a second; 0 for all.", show_default="10"),
    ] = None,
    annotate: Annotated[
        Path | None,
        typer.Option(metavar="OUT.mp4", help="Write a video of the alarms, others' faces blurred."),
    ] = None,
    shard: Annotated[str, typer.Option(metavar="I/N", help="Take one Nth of the cameras.")] = "0/1",
    backend: BackendChoice = None,
    as_json: Json = False,
    quiet: Annotated[
        bool, typer.Option("--quiet", help="Print no alarms, so that no log keeps a name.")
    ] = False,
    log_json: Annotated[bool, typer.Option("--log-json", help="Log as JSON lines.")] = False,
) -> None:
    """Watch video and raise alarms, until the files end or a signal stops it."""
    from watchlist.daemon.annotate import Annotator
    from watchlist.daemon.plan import plan_cameras
    from watchlist.daemon.service import Service
    from watchlist.web.server import application

    def plan() -> tuple[list["CameraPlan"], float]:
        settings = load_config(far=far, fps=fps).settings
        return plan_cameras(settings, sources or (), fps, _shard(shard)), settings.far

    def announce(alarm: Alarm, name: str) -> None:
        logging.getLogger("watchlist").info("alarm %s on %s", alarm.id, alarm.camera)
        if as_json and not quiet:
            json_lines([alarm.public(name)])
        elif not quiet:
            say(describe(alarm, name))

    _log_to_stderr(log_json)
    config, (plans, _) = load_config(far=far, backend=backend), plan()
    outputs = _outputs(annotate, plans) if annotate else {}
    store, encoder = Store(config, _REDIS_TIMEOUT_S), load_encoder(config)
    with ExitStack() as stack:
        annotators = {
            name: stack.enter_context(closing(Annotator(path, encoder.detector)))
            for name, path in outputs.items()
        }
        service = Service(
            config.settings,
            store,
            encoder,
            plan,
            announce,
            annotators,
            application(store, config),
            author(),
        )
        signal.signal(signal.SIGHUP, lambda *_: service.reload())
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: service.stop())
        problems = service.run()
    for problem in problems:
        complain(problem)
    # A reader may be blocked inside FFmpeg, and must not wake in a half-dismantled interpreter.
    sys.stderr.flush()
    os._exit(bool(problems))


def _shard(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"(\d+)/([1-9]\d*)", text)
    if not match or int(match[1]) > int(match[2]):
        raise typer.BadParameter("write it as 0/3, 1/3 or 2/3", param_hint="--shard")
    return int(match[1]) % int(match[2]), int(match[2])


def _outputs(path: Path, plans: list["CameraPlan"]) -> dict[str, Path]:
    """The annotated video of each source. With several, they are numbered in order."""
    outputs = {
        plan.source.name: path.with_stem(f"{path.stem}-{number}") if len(plans) > 1 else path
        for number, plan in enumerate(plans, 1)
    }
    files = [plan.source.location for plan in plans if not plan.source.live]
    for output in outputs.values():
        if output.exists() and any(map(output.samefile, files)):
            raise VideoError(f"{output} is a source, so it cannot be the annotated video")
    return outputs


class _JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        level, message = record.levelname.lower(), super().format(record)
        return json.dumps({"time": iso(record.created), "level": level, "message": message})


def _log_to_stderr(as_json: bool) -> None:
    plain = logging.Formatter("%(asctime)s %(levelname)s %(message)s", "%H:%M:%S")
    logging.root.handlers[0].setFormatter(_JsonFormatter() if as_json else plain)
    logging.getLogger("watchlist").setLevel(logging.INFO)
    for chatty in ("waitress.queue", "urllib3"):  # The second would quote a webhook's URL.
        logging.getLogger(chatty).setLevel(logging.ERROR)
