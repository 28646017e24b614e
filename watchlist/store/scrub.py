"""Has Redis write its files afresh after an erasure, since they keep every value ever set."""

import time
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

from redis import Redis, RedisError, ResponseError

from watchlist.errors import StoreError
from watchlist.store import keys
from watchlist.store.connection import connect_to_replica
from watchlist.store.private import drop_leftovers
from watchlist.store.store import Store

_REPLICA_WAIT_MS = 1000  # Under the shortest socket time-out; a healthy replica needs a few.
_SETTLE = "if redis.call('GET', KEYS[1]) == ARGV[1] then redis.call('DEL', KEYS[1]) end"
_OPT_OUT = "or set `redis.rewrite_files: false` if its provider erases the files"


def mark(pipe: Redis) -> None:
    """Note, with an erasure, that `scrub` is owed. A crash before it then loses nothing."""
    pipe.incr(keys.SCRUB)


def scrub(store: Store) -> None:
    """If anything was erased, rewrite the log and the snapshot, on each replica too."""
    if not (erasures := store.redis.get(keys.SCRUB)):
        return
    if store.server.rewrite_files:
        try:
            with ExitStack() as stack:
                replicas = [stack.enter_context(each) for each in _replicas(store.redis)]
                for server in (store.redis, *replicas):
                    _rewrite_files(store, server)
        except ResponseError as error:
            raise StoreError(
                f"erased from Redis's memory, but not from its files: {error}. Allow INFO, WAIT, "
                f"BGREWRITEAOF and BGSAVE, then run `watchlist purge`; {_OPT_OUT}"
            ) from None
    store.redis.eval(_SETTLE, 1, keys.SCRUB, erasures)


def obstacles(store: Store) -> list[str]:
    """Why erasure would not reach the server's files, each with what to change. Changes nothing."""
    if not store.server.rewrite_files:
        return ["erased people stay in its files, since `redis.rewrite_files` is false"]
    found = []
    try:
        needed = {"BGSAVE"} if _has_snapshot(store, store.redis) else set()
        if store.redis.info("persistence")["aof_enabled"]:
            needed.add("BGREWRITEAOF")
        for command in sorted(needed):
            if not _allowed(store.redis, command):
                found.append(f"erased people would stay in its files; allow {command}, {_OPT_OUT}")
        for replica in _replicas(store.redis):
            replica.close()
    except ResponseError as error:
        found.append(f"erased people would stay in its files: {error}; allow that, {_OPT_OUT}")
    except StoreError as error:
        found.append(str(error))
    return found


def _allowed(server: Redis, command: str) -> bool:
    """The server checks a command's name and permission as it queues it in a transaction."""
    with server.client() as link:
        link.execute_command("MULTI")
        try:
            link.connection.send_command(command)
            link.connection.read_response()
        except ResponseError:
            return False
        finally:
            link.execute_command("DISCARD")
    return True


def _replicas(master: Redis) -> list[Redis]:
    """A client for each replica, once each has what the master has."""
    info = master.info("replication")
    listed = [info[f"slave{number}"] for number in range(info["connected_slaves"])]
    if not listed:
        return []
    # WAIT covers only what its own connection has written.
    pipe = master.pipeline(transaction=False).set(keys.FORMAT, keys.FORMAT_VERSION)
    if pipe.wait(len(listed), _REPLICA_WAIT_MS).execute()[-1] < len(listed):
        raise StoreError("a replica is behind, and may hold erased people; run `watchlist purge`")
    replicas = [connect_to_replica(master, each["ip"], each["port"]) for each in listed]
    for replica in replicas:
        try:
            replica.ping()
        except RedisError as error:
            raise StoreError(
                f"erased people stay in a replica's files: {error} Make it reachable with the "
                f"master's login, then run `watchlist purge`; {_OPT_OUT}"
            ) from None
    return replicas


def _has_snapshot(store: Store, server: Redis) -> bool:
    """Whether the server writes snapshots, or ever was seen to. Turning them off deletes none."""
    if store.private_folder:
        return (store.private_folder / "dump.rdb").exists()
    info = server.info("persistence")
    loaded_one = info.get("rdb_last_load_keys_loaded") and not info["aof_enabled"]
    # A replica gets its first copy as a snapshot.
    if info.get("rdb_saves") or loaded_one or server is not store.redis:
        return True
    try:
        return bool(store.redis.exists(keys.SNAPSHOTS) or server.config_get("save")["save"])
    except (ResponseError, KeyError):  # Its settings are hidden.
        return True


def _rewrite_files(store: Store, server: Redis) -> None:
    # Work that is under way may have begun before the erasure.
    logs, began = _settled(server)["aof_enabled"], time.time()
    if _has_snapshot(store, server):
        if server is store.redis:
            server.set(keys.SNAPSHOTS, 1)
        _run(server, server.bgsave, "rdb_last_bgsave_status")
    if logs:
        _run(server, server.bgrewriteaof, "aof_last_bgrewrite_status")
    if store.private_folder:
        drop_leftovers(store.private_folder, before=began - 1)  # File times are coarse.


def _run(server: Redis, start: Callable[[], object], status: str) -> None:
    while True:
        try:
            start()
            break
        except ResponseError as error:
            if "in progress" not in str(error):
                raise
            _settled(server)
    if _settled(server)[status] != "ok":
        raise StoreError("Redis could not rewrite its files; free disk space, then run `purge`")


def _settled(server: Redis) -> dict[str, Any]:
    busy = ("aof_rewrite_in_progress", "aof_rewrite_scheduled", "rdb_bgsave_in_progress")
    while True:
        info: dict[str, Any] = server.info("persistence")
        if not any(info[state] for state in busy):
            return info
        time.sleep(0.02)
