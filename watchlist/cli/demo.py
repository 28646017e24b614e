"""`demo`."""

import json
import os
import secrets
import signal
import socket
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import typer

from watchlist.cli.context import model_files
from watchlist.cli.output import Json, note
from watchlist.config import load_config

app = typer.Typer()


@app.command()
def demo(
    stay: Annotated[
        bool, typer.Option("--stay", help="Keep watching, with the review page up, until Ctrl-C.")
    ] = False,
    annotate: Annotated[
        Path | None, typer.Option(metavar="OUT.mp4", help="Keep a video of the result.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Try it out: list a public-domain portrait, and watch a drawn lobby. Nothing is kept."""
    from watchlist.eval.lobby import LISTED, STRANGER, Lobby
    from watchlist.eval.portraits import portrait
    from watchlist.vision.models.catalogue import MODELS

    options: list[object] = []
    if as_json:
        options.append("--json")
    if annotate:
        options += ["--annotate", annotate]
    listed, _ = map(portrait, (LISTED, STRANGER))  # A missing one is named before any download.
    files = model_files(load_config())
    files.fetch(MODELS)
    with tempfile.TemporaryDirectory(prefix="watchlist-demo-") as home:
        site = _DemoSite(Path(home), files.folder)
        note(f"1. Listing {LISTED}, from her official portrait.")
        site.run("add", LISTED, listed, "--reason", "Demonstration")
        if stay:
            _watch_live(site, options)
        else:
            note("2. Watching a clip in which a stranger walks in, and then she does.")
            site.configure()
            Lobby().film(clip := site.home / "lobby.mp4")
            site.run("run", clip, *options, prints_results=True)
    note("3. The demo's list is gone. To start your own: watchlist add NAME PHOTO --reason TEXT")
    if annotate:
        note(f"   What the camera saw is in {annotate}.")
    if not stay:
        note("   To review her alarms in a browser: watchlist demo --stay")


@dataclass(frozen=True)
class _DemoSite:
    """A throw-away home, in which the real commands run. The user's own list is out of reach."""

    home: Path
    models: Path

    def configure(self, **settings: object) -> None:
        # Not the usual ports, which a real daemon on this machine may hold.
        any_port = {"listen": "127.0.0.1:0"}
        whole = {"review": any_port, "metrics": any_port} | settings
        (self.home / "config.yaml").write_text(json.dumps(whole))

    def run(self, *words: object, prints_results: bool = False, typed: str = "") -> None:
        ours = {
            "WATCHLIST_HOME": str(self.home),
            "WATCHLIST_MODELS": str(self.models),
            "WATCHLIST_CONFIG": "",
        }
        with subprocess.Popen(
            [sys.executable, "-m", "watchlist", *map(str, words)],
            env=os.environ | ours,
            stdin=subprocess.PIPE,
            stdout=None if prints_results else sys.stderr,
            text=True,
            process_group=0,
        ) as command:
            # It gets signals only from here, so that it ends once, and before its home is deleted.
            stopping = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
            before = {n: signal.signal(n, lambda *_: command.terminate()) for n in stopping}
            command.communicate(typed)
            for number, handler in before.items():
                signal.signal(number, handler)
        if command.returncode:
            raise typer.Exit(1)


def _watch_live(site: _DemoSite, options: list[object]) -> None:
    from watchlist.eval.webcam import REPEAT_S, lobby_camera

    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    password = secrets.token_hex(8)
    site.run("users", "add", "demo", "--admin", typed=password)
    with lobby_camera() as url:
        site.configure(cameras=[{"name": "lobby", "url": url}], review={"listen": address})
        note(f"2. Watching a lobby that a stranger enters, and then she does, every {REPEAT_S} s.")
        note(f"   Open http://{address} and sign in as demo, with the password {password}")
        note("   Ctrl-C ends the demo.")
        site.run("run", *options, prints_results=True)
