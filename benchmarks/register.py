"""Times the commands and API calls that keep the list, on a small and a large one.

python -m benchmarks.register
"""

import csv
import io
import os
import resource
import tempfile
import time
from functools import partial
from pathlib import Path

from openpyxl import Workbook
from PIL import Image

from tests.support import models
from tests.support.api import Api, server, upload
from tests.support.fakes import enlist, vectors
from tests.support.site import Site
from watchlist.cli.output import table
from watchlist.compute.cpu.backend import CpuBackend
from watchlist.enrol.dates import parse_expiry
from watchlist.enrol.photo import photo_id
from watchlist.enrol.request import Picture
from watchlist.eval.portraits import portrait
from watchlist.store import entries
from watchlist.vision.encoder import Encoder

SIZES, REGISTER, RUNS = (10, 100_000), 10_000, 3


def cost(store, work, tidy=lambda: None, runs=RUNS):
    """The least wall time and the least CPU time, with that of commands and of Redis."""

    def cpu_s():
        info, children = store.redis.info("cpu"), resource.getrusage(resource.RUSAGE_CHILDREN)
        redis_s = info["used_cpu_user"] + info["used_cpu_sys"]
        return time.process_time() + children.ru_utime + children.ru_stime + redis_s

    costs = []
    for _ in range(runs):
        wall, cpu = time.perf_counter(), cpu_s()
        work()
        costs.append((time.perf_counter() - wall, cpu_s() - cpu))
        tidy()
    return [f"{min(column):.3f}" for column in zip(*costs, strict=True)]


def list_costs(site, encoder, size):
    store, grace = site.store(), portrait("Grace Hopper")
    for start in range(0, size, 5000):
        enlist(store, vectors(min(size - start, 5000), seed=start))
    api = Api(server(site, store, encoder), store)
    person = {"name": "Grace", "reason": "A test", "photos": upload(grace)}

    def drop():
        """Without the rewrite of Redis's files that erasure does, which is not timed here."""
        gone = entries.named(store, "Grace")
        store.commit("tester", "remove", lambda pipe: entries.drop(pipe, gone) or {"entries": []})

    yield "add", cost(store, partial(site.add, "Grace", grace), drop)
    yield "API: add", cost(store, partial(api, "POST /entries", 201, **person), drop)
    api("PUT /entries/1", 201, **person)
    yield "list WORD", cost(store, partial(site, "list", "grace"))
    yield "show, mistyped", cost(store, partial(site.refuses, "show", "Grase"))
    yield "API: unchanged PUT", cost(store, partial(api, "PUT /entries/1", **person))
    yield "API: read", cost(store, partial(api, "GET /entries/1"))
    yield "API: list", cost(store, partial(api, "GET /entries"))
    yield "API: search", cost(store, partial(api, "GET /entries?search=grace"))
    yield "API: erase", cost(store, partial(api, "DELETE /entries/1", 204), runs=1)


def sync_costs(site, folder):
    """The list is made to match the register directly, so the first sync has to hash each photo."""
    store, rows = site.store(), [["Ref", "Name", "Photo", "Reason", "Banned until"]]
    Image.open(portrait("Grace Hopper")).save(jpeg := io.BytesIO(), "JPEG")
    pipe = store.redis.pipeline()
    for number, entry in enumerate(enlist(store, vectors(REGISTER))):
        (photo := folder / f"{number}.jpg").write_bytes(jpeg.getvalue() + os.urandom(8))
        until = f"{2040 + number % 40}-{1 + number % 12:02}-{1 + number % 28:02}"
        rows.append([f"M{number}", entry.name, photo.name, entry.reason, until])
        same = {"ref": f"M{number}", "expires": parse_expiry(until)}
        entries.revise(store, pipe, entry, same | {"photos": [photo_id(Picture(photo))]})
    pipe.execute()
    with (folder / "list.csv").open("w") as file:
        csv.writer(file).writerows(rows)
    book = Workbook()
    for row in rows:
        book.active.append(row)
    book.save(folder / "list.xlsx")

    def sync(name):
        assert f"{REGISTER} unchanged" in site("import", folder / name, "--sync").stdout

    yield "sync, CSV, photos rewritten", cost(store, partial(sync, "list.csv"), runs=1)
    sync("list.csv")
    yield "sync, CSV", cost(store, partial(sync, "list.csv"))
    yield "sync, XLSX", cost(store, partial(sync, "list.xlsx"))


def main():
    models.fetch()
    encoder, rows = Encoder(CpuBackend(), models.FILES), []
    with tempfile.TemporaryDirectory() as name:
        for size in SIZES:
            site = Site(Path(name, str(size)))
            rows += [(work, size, *costs) for work, costs in list_costs(site, encoder, size)]
            site.close()
        site = Site(Path(name, "sync"))
        rows += [(work, REGISTER, *costs) for work, costs in sync_costs(site, Path(name))]
        site.close()
    table(["work", "listed", "wall s", "CPU s"], sorted(rows))


if __name__ == "__main__":
    main()
