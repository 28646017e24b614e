"""Which profile a store uses: activation and rolling back."""

from typing import Any

from redis import Redis

from watchlist.errors import DataError, ModelError
from watchlist.gallery.profile import Profile
from watchlist.gallery.roster import unpack_models
from watchlist.gallery.store import entries, keys
from watchlist.gallery.store.store import Store, announce

_KEPT = 20


def active_profile(store: Store, place: int = 0) -> Profile:
    """The last one activated, or that many places before it. Beneath them is the shipped one."""
    stored = store.redis.lindex(keys.PROFILES, place)
    return Profile.from_bytes(stored) if stored else Profile.shipped()


def check_profile(profile: Profile, encoder: str, rule: int) -> Profile:
    """Refuse a profile whose thresholds were measured on different scores."""
    if (profile.encoder, profile.rule) != (encoder, rule):
        raise ModelError(
            f"the profile is for {profile.encoder}, rule {profile.rule}, and this is {encoder}, "
            f"rule {rule}; run `watchlist calibrate` or `watchlist profile rollback`"
        )
    return profile


def activate(store: Store, profile: Profile, author: str) -> None:
    """Switch to a profile and refit the list to it, in one step."""

    def change(pipe: Redis) -> dict[str, Any] | None:
        if active_profile(store).id == profile.id:
            return None
        entries.check_encoder(store, profile.encoder)
        pipe.lpush(keys.PROFILES, profile.to_bytes())
        pipe.ltrim(keys.PROFILES, 0, _KEPT - 1)
        return _switch(store, pipe, profile)

    store.commit(author, "activate-profile", change)


def roll_back(store: Store, author: str) -> Profile:
    """Return to the profile that was active before this one."""

    def change(pipe: Redis) -> dict[str, Any]:
        if not store.redis.llen(keys.PROFILES):
            raise DataError("the shipped profile is active, and there is none before it")
        pipe.lpop(keys.PROFILES)
        return _switch(store, pipe, active_profile(store, 1))

    store.commit(author, "roll-back-profile", change)
    return active_profile(store)


def _switch(store: Store, pipe: Redis, profile: Profile) -> dict[str, Any]:
    space = profile.space
    if (store.redis.get(keys.ENCODER) or b"").decode() == profile.encoder:
        models = store.redis.hscan_iter(keys.MODELS, count=5000)
        stale = {id_: model for id_, model in models if not model.startswith(space.id.encode())}
        for id_, row in zip(stale, unpack_models(list(stale.values()), space), strict=True):
            pipe.hset(keys.MODELS, id_, row.tobytes())
    announce(pipe, None)
    return {"profile": profile.id}
