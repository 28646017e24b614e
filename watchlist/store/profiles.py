"""Which profile a store uses: activation and rolling back."""

from typing import Any

from redis import Redis

from watchlist.errors import DataError, ModelError
from watchlist.gallery.profile import Profile
from watchlist.gallery.roster import unpack_models
from watchlist.store import entries, keys
from watchlist.store.store import Store, announce

# How far `profile rollback` can go back.
_KEPT = 20


def active_profile(store: Store, place: int = 0) -> Profile:
    """The last one activated, or that many places before it. Beneath them is the shipped one."""
    stored = store.redis.lindex(keys.PROFILES, place)
    return Profile.from_bytes(stored) if stored else Profile.shipped(entries.encoder(store))


def check_profile(profile: Profile, encoder: str, rule: int) -> Profile:
    """Refuse a profile whose thresholds were measured on different scores."""
    if profile.encoder != encoder:
        raise ModelError(
            f"the profile is for {profile.encoder}, and this is {encoder}; "
            "run `watchlist calibrate DIR` on a folder of many kinds of people"
        )
    if profile.rule != rule:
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
        earlier = active_profile(store, 1)
        if entries.encoder(store) not in ("", earlier.encoder):
            raise DataError(f"the profile before this one is for {earlier.encoder}, not this list")
        pipe.lpop(keys.PROFILES)
        return _switch(store, pipe, earlier)

    store.commit(author, "roll-back-profile", change)
    return active_profile(store)


def favouring(store: Store, encoder: str) -> list[Profile]:
    """Every stored profile, with this encoder's first. The shipped one comes after its others."""
    stored = [Profile.from_bytes(each) for each in store.redis.lrange(keys.PROFILES, 0, -1)]
    shipped = Profile.shipped(encoder)
    others = [profile for profile in stored if profile.encoder != encoder]
    own = [profile for profile in stored if profile.encoder == encoder]
    if others and shipped.encoder == encoder and shipped.id not in {each.id for each in own}:
        own.append(shipped)
    return own + others


def put_encoder(pipe: Redis, encoder: str, profiles: list[Profile]) -> None:
    """Queue the writes that make this the list's encoder, and these its profiles, active first."""
    pipe.set(keys.ENCODER, encoder)
    pipe.delete(keys.PROFILES)
    for profile in profiles:
        pipe.rpush(keys.PROFILES, profile.to_bytes())
    announce(pipe, None)


def migrate(store: Store) -> None:
    """Convert the stored profiles from format 1, and refit the list to the active one."""

    def attempt(pipe: Any) -> None:
        kept = [Profile.from_bytes(each) for each in pipe.lrange(keys.PROFILES, 0, -1)]
        shipped = Profile.shipped(entries.encoder(store))
        # The shipped one lies beneath them anyway, and then follows later releases.
        while kept and kept[-1].id == shipped.id:
            kept.pop()
        pipe.multi()
        pipe.delete(keys.PROFILES)
        for profile in kept:
            pipe.rpush(keys.PROFILES, profile.to_bytes())
        _switch(store, pipe, kept[0] if kept else shipped)

    store.redis.transaction(attempt, keys.AUDIT_HEAD)


def _switch(store: Store, pipe: Redis, profile: Profile) -> dict[str, Any]:
    space = profile.space
    if entries.encoder(store) == profile.encoder:
        models = store.redis.hscan_iter(keys.MODELS, count=5000)
        stale = {id_: model for id_, model in models if not model.startswith(space.id.encode())}
        for id_, row in zip(stale, unpack_models(list(stale.values()), space), strict=True):
            pipe.hset(keys.MODELS, id_, row.tobytes())
    announce(pipe, None)
    return {"profile": profile.id}
