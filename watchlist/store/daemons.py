"""What daemons say about themselves, and which of them watches each camera.

All times are the server's, since machines' clocks differ.
"""

import json
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any, Self

from watchlist.errors import ConfigError
from watchlist.store import gaps, keys
from watchlist.store.clock import boot_id
from watchlist.store.posts import POSTS, RETIRED, WATCHED, Post, tell
from watchlist.store.store import Store, Writes
from watchlist.text import folded, iso

# Four heartbeats. Less hands a busy daemon's cameras to another; more leaves them unwatched.
_SILENT_AFTER_S = 8
_DIED, _STOPPED = "its daemon has died or lost touch", "its daemon was stopped"
_NEVER = "no daemon has started on it"

Status = dict[str, Any]


@dataclass(frozen=True)
class CameraStatus:
    """A live camera that has not been retired. Its state is `unwatched` once its daemon is gone."""

    name: str
    state: str
    problem: str
    since: float
    """When it came into this state."""

    @property
    def watched(self) -> bool:
        """Whether it is doing what it was set up to do."""
        return self.state in WATCHED

    def public(self) -> dict[str, Any]:
        """The line that `cameras list --json` prints."""
        return vars(self) | {"since": iso(self.since), "watched": self.watched}


@dataclass
class _Site:
    """The daemons and the cameras' posts, as read at one moment."""

    now: float
    daemons: dict[str, Status]
    posts: dict[str, Post]
    dead: set[str] = field(default_factory=set)

    @classmethod
    def read(cls, store: Store) -> Self:
        pipe = store.redis.pipeline().hgetall(keys.DAEMONS).hgetall(POSTS).time()
        daemons, posts, (seconds, microseconds) = pipe.execute()
        site = cls(
            seconds + microseconds / 1e6,
            {daemon.decode(): json.loads(status) for daemon, status in sorted(daemons.items())},
            {key.decode(): Post.load(post) for key, post in sorted(posts.items())},
        )
        site.dead = {d for d, status in site.daemons.items() if not _alive(status, site.now)}
        return site

    def actual(self, post: Post) -> Post:
        """The post as it really stands, whether or not anyone has yet recorded a death."""
        if post.daemon is None or post.daemon in self.daemons.keys() - self.dead:
            return post
        last_seen = self.daemons.get(post.daemon, {}).get("seen", post.since)
        return post.vacated(_DIED, max(last_seen, post.since))

    def current(self) -> dict[str, Post]:
        """The posts that are not retired, as they really stand."""
        return {key: self.actual(p) for key, p in self.posts.items() if p.state != RETIRED}


def publish(store: Store, daemon: str, status: Status) -> set[str]:
    """Say that a daemon is alive. Returns the names of its cameras that another one watches.

    Each of `status["cameras"]` has `name`, `state` and `problem`, and may have the `origin` and
    `address` of a `Post`. A file has no address.
    """

    def attempt(pipe: Any) -> set[str]:
        site = _Site.read(store)
        earlier = site.daemons.get(daemon, {})
        # After an outage every daemon looks dead, so the first one back waits for the others.
        cut_off = daemon in site.dead
        patient_until = site.now + _SILENT_AFTER_S if cut_off else earlier.get("patient_until", 0)
        site.dead = set() if site.now < patient_until else site.dead
        posts = {key: site.actual(post) for key, post in site.posts.items()}
        taken = _claim(posts, daemon, status["cameras"], site.now)
        pipe.multi()
        _save(store, pipe, site, posts)
        if site.dead:
            pipe.hdel(keys.DAEMONS, *site.dead)
        own = {"seen": site.now, "patient_until": patient_until, "pid_space": _pid_space()}
        pipe.hset(keys.DAEMONS, daemon, json.dumps(status | own))
        return taken

    return set(store.redis.transaction(attempt, POSTS, value_from_callable=True))


def _claim(
    posts: dict[str, Post], daemon: str, reports: Iterable[Mapping[str, Any]], now: float
) -> set[str]:
    """Bring `posts` up to date with a daemon's cameras. Returns those that are not its to take."""
    taken, held = set(), set()
    for report in reports:
        if (address := report.get("address", "")) is None:
            continue
        name, origin = report["name"], report.get("origin", "config")
        # Two runs may well read one URL for different ends. A configured camera has one watcher.
        key = f"{name}\0{daemon if origin == 'command line' else address}"
        if key not in posts:
            vacant = [k for k, post in posts.items() if post.name == name and not post.daemon]
            posts[key] = posts.pop(vacant[0]) if vacant else Post(name, origin, now)
        if posts[key].daemon not in (None, daemon):
            taken.add(name)
            continue
        state = "connecting" if report["state"] == "standby" else report["state"]
        post = replace(posts[key], daemon=daemon, origin=origin)
        posts[key] = post.became(state, report["problem"], now)
        held.add(key)
    for key in [key for key, post in posts.items() if post.daemon == daemon and key not in held]:
        if posts[key].origin == "shard":
            posts[key] = posts[key].vacated("it has left its shard, and no other has it", now)
        else:
            del posts[key]  # It was taken out of the config file.
    return taken


def withdraw(store: Store, daemon: str) -> None:
    """Say that a daemon was stopped. Cameras that only its command line named are retired."""

    def attempt(pipe: Any) -> None:
        site = _Site.read(store)
        posts = {key: post for key, post in site.posts.items() if post.daemon != daemon}
        for key, post in site.posts.items():
            if post.daemon == daemon and post.origin != "command line":
                posts[key] = post.vacated(_STOPPED, site.now)
        pipe.multi()
        _save(store, pipe, site, posts)
        pipe.hdel(keys.DAEMONS, daemon)

    store.redis.transaction(attempt, POSTS)


def retire(store: Store, name: str, author: str) -> None:
    """Stop expecting a camera that no daemon is watching."""

    def change(pipe: Writes) -> dict[str, Any]:
        site = _Site.read(store)
        named = {key: p for key, p in site.current().items() if folded(p.name) == folded(name)}
        vacant = {key: post for key, post in named.items() if not post.daemon}
        if not named:
            raise ConfigError(f"there is no camera {name}; see `watchlist cameras list`")
        if not vacant:
            raise ConfigError(
                f"a daemon is watching {name}; take it out of the config file, and reload"
            )
        for key, post in vacant.items():
            gaps.add(store, pipe, post.name, post.blind_since or site.now, site.now)
            pipe.hset(POSTS, key, post.retired(site.now).dump())
        return {"camera": name}

    store.commit(author, "camera-retire", change)


def _save(store: Store, pipe: Writes, site: _Site, posts: dict[str, Post]) -> None:
    """Queue what differs from the site as it was read: posts, ended gaps, and news."""
    for key, post in posts.items():
        if (told := tell(pipe, post, site.now)) != site.posts.get(key):
            pipe.hset(POSTS, key, told.dump())
    if gone := site.posts.keys() - posts.keys():
        pipe.hdel(POSTS, *gone)
    still_open = {(post.name, post.blind_since) for post in posts.values()}
    for post in map(site.actual, site.posts.values()):
        if post.blind_since is not None and (post.name, post.blind_since) not in still_open:
            gaps.add(store, pipe, post.name, post.blind_since, site.now)


def running(store: Store) -> list[Status]:
    """The status of each daemon that is alive."""
    site = _Site.read(store)
    return [status for daemon, status in site.daemons.items() if daemon not in site.dead]


def cameras(store: Store, configured: Iterable[str] = ()) -> list[CameraStatus]:
    """Every live camera that a daemon has had and nobody has retired, in name order.

    Once a site watches any camera, the `configured` ones that no daemon has had are missed too.
    """
    site = _Site.read(store)
    found = [CameraStatus(p.name, p.state, p.problem, p.since) for p in site.current().values()]
    if found:
        missed = set(configured) - {post.name for post in site.posts.values()}
        found += [CameraStatus(name, "unwatched", _NEVER, site.now) for name in missed]
    return sorted(found, key=lambda camera: camera.name)


def unwatched(store: Store, start: float, end: float) -> dict[str, float]:
    """For how many seconds of a period each camera was not watched, outside `off-hours`."""
    site = _Site.read(store)
    seconds = gaps.totals(store, start, end)
    for post in site.current().values():
        open_s = min(end, site.now) - max(start, post.blind_since or site.now)
        seconds[post.name] = seconds.get(post.name, 0) + max(open_s, 0)
    return dict(sorted(seconds.items()))


def _alive(status: Status, now: float) -> bool:
    """A death on this machine shows at once, so that a restart need not wait for the silence."""
    if now - status["seen"] > _SILENT_AFTER_S:
        return False
    if "pid" in status and status.get("pid_space") == _pid_space():
        try:
            os.kill(status["pid"], 0)
        except OSError as error:
            return not isinstance(error, ProcessLookupError)
    return True


@cache
def _pid_space() -> str:
    """The same for two processes only if a process id means the same to both."""
    return f"{boot_id()}/{Path('/proc/self/ns/pid').stat().st_ino}"
