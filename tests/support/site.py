"""A throw-away installation, driven through the real command line."""

import json
import os
import re
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import urlopen

import yaml
from prometheus_client.parser import text_string_to_metric_families

from tests.support import models
from watchlist.config import Config
from watchlist.settings import Settings
from watchlist.store.store import Store


def until(condition, seconds=40):
    """Wait for a true value. The limit only ends a hung test; it measures nothing."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.02)
    return value


class Site:
    def __init__(self, home, **settings):
        self.home = Path(home)
        (self.home / "cache").mkdir(parents=True, mode=0o700)
        (self.home / "cache" / "models").symlink_to(models.FOLDER)
        self.env = {k: v for k, v in os.environ.items() if not k.startswith("WATCHLIST_")}
        self.env |= {"WATCHLIST_HOME": str(home), "WATCHLIST_MODELS": str(models.FOLDER)}
        self.env["PYTHONWARNINGS"] = "error::DeprecationWarning,error::FutureWarning"
        self.command = [sys.executable, "-m", "watchlist"]
        self.daemons = []
        self.settings = {"metrics": {"listen": "0"}, "review": {"listen": "0"}}
        self.configure(**settings)

    def configure(self, **settings):
        self.settings |= settings
        (self.home / "config.yaml").write_text(yaml.safe_dump(self.settings))

    def store(self):
        settings = Settings.model_validate(self.settings)
        return Store(Config(settings, None, self.home, self.home / "cache"))

    def __call__(self, *words, status=0, stdin="", env=None):
        done = subprocess.run(
            [*self.command, *map(str, words)],
            env=self.env | (env or {}),
            input=stdin,
            capture_output=True,
            text=True,
            timeout=900,
        )
        assert "Traceback" not in done.stderr, done.stderr
        assert status is None or done.returncode == status, done.stderr
        return done

    def json(self, *words, **options):
        return [json.loads(line) for line in self(*words, "--json", **options).stdout.splitlines()]

    def refuses(self, *words, **options):
        """The one line that a refused command prints."""
        (line,) = self(*words, status=1, **options).stderr.splitlines()
        return line

    def add(self, name, photo, *options):
        return self("add", name, photo, "--reason", "A test", *options)

    def names(self):
        return [entry["name"] for entry in self.json("list")]

    def start(self, *words, env=None):
        daemon = Daemon(self, len(self.daemons), words, env or {})
        self.daemons.append(daemon)
        until(lambda: "metrics at" in daemon.log() or daemon.process.poll() is not None)
        assert "metrics at" in daemon.log(), daemon.log()
        return daemon

    def stored_bytes(self):
        """Everything in the state folder, apart from the models."""
        files = (path for path in self.home.rglob("*") if path.is_file())
        return b"".join(path.read_bytes() for path in files if "cache" not in path.parts)

    def kill_server(self):
        os.kill(self.store().redis.info("server")["process_id"], signal.SIGKILL)

    def close(self):
        for daemon in self.daemons:
            daemon.process.kill()
            daemon.process.wait()
        (self.home / "redis" / "lock").unlink(missing_ok=True)


class Daemon:
    def __init__(self, site, number, words, env):
        self._out, self._err = (site.home.with_suffix(f".{number}.{s}") for s in ("out", "err"))
        with self._out.open("w") as out, self._err.open("w") as err:
            command = [*site.command, "run", "--json", *map(str, words)]
            self.process = subprocess.Popen(command, env=site.env | env, stdout=out, stderr=err)

    def log(self):
        return self._err.read_text()

    def alarms(self):
        return [json.loads(line) for line in self._out.read_text().split("\n")[:-1]]

    @property
    def page(self):
        return re.search(r"review page at (\S+),", self.log())[1]

    def get(self, path):
        assert self.process.poll() is None, f"exit {self.process.returncode}: {self.log()}"
        base = re.search(r"metrics at (\S+)/metrics", self.log())[1]
        try:
            with urlopen(base + path, timeout=20) as response:
                return response.status, response.read().decode()
        except HTTPError as error:
            return error.code, error.read().decode()

    def metric(self, name, **labels):
        """The sum of the samples that have these labels."""
        return sum(
            sample.value
            for family in text_string_to_metric_families(self.get("/metrics")[1])
            for sample in family.samples
            if sample.name.removeprefix("watchlist_") == name
            and labels.items() <= sample.labels.items()
        )

    def state_is(self, state, **labels):
        return self.metric("camera_state", state=state, **labels)

    def stop(self):
        with suppress(ProcessLookupError):
            self.process.terminate()
        return self.process.wait(60)
