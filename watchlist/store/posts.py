"""A camera's post: the record that says who watches it, and outlives that daemon."""

from dataclasses import dataclass, replace
from typing import Literal, Self

from watchlist.store import outbox
from watchlist.store.records import Record
from watchlist.store.store import Writes

POSTS = "watchlist:cameras"  # Hash: camera's name, NUL, its address -> JSON.
WATCHED = ("ok", "off-hours")
RETIRED = "retired"
# Good news waits this long, so that a camera that comes and goes does not flood the receivers.
_SETTLED_AFTER_S = 10

Origin = Literal["command line", "config", "shard"]


@dataclass(frozen=True)
class Post(Record):
    """It is written only when it changes."""

    name: str
    origin: Origin
    since: float
    daemon: str | None = None
    state: str = ""
    problem: str = ""
    blind_since: float | None = None
    """When it was last watched, unless it is now."""
    told: str = ""
    """The state that receivers last heard of."""

    def became(self, state: str, problem: str, now: float) -> Self:
        """The post in this state."""
        blind_since = None if state in WATCHED else self.blind_since or now
        since = self.since if state == self.state else now
        return replace(self, state=state, problem=problem, since=since, blind_since=blind_since)

    def vacated(self, why: str, now: float) -> Self:
        """The post without its daemon."""
        return replace(self.became("unwatched", why, now), daemon=None)

    def retired(self, now: float) -> Self:
        """The post once nobody expects the camera any more. A daemon can take it up again."""
        return type(self)(self.name, self.origin, now, state=RETIRED)


def tell(pipe: Writes, post: Post, now: float) -> Post:
    """Queue an event for receivers if the post has news, and return it as it then stands."""
    if post.state in (post.told, "connecting", RETIRED):
        return post
    urgent = post.told in ("", *WATCHED) or post.state == "unwatched"
    if not urgent and now - post.since < _SETTLED_AFTER_S:
        return post
    facts = {"camera": post.name, "state": post.state, "problem": post.problem}
    outbox.publish(pipe, "camera.health", previous=post.told, **facts)
    return replace(post, told=post.state)
