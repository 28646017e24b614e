"""Wrote this folder's files, under release 35c3134. They must never be made again by later code.

In a checkout of that commit: `PYTHONPATH=. python make.py OUT`. The photos are public-domain
portraits by the US Navy and NASA, and every other face is a made-up vector.
"""

import json
import shutil
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from tests.eval.test_calibration import filmed, made_up
from watchlist.eval.calibrate import fit_profile, held_out
from watchlist.eval.footage import calibrate_site
from watchlist.gallery.store import alarms, entries, outbox, users

from tests.support.fakes import PROFILE, alarm, enlist, vectors
from tests.support.site import Site
from watchlist.eval.portraits import portrait

CENTURY_DAYS = 36500
YEAR_2099 = 4_070_908_800.0

out = Path(sys.argv[1])
sample = replace(made_up(vectors(1500)), encoder=PROFILE.encoder)
from_folder = fit_profile(sample, ~held_out(sample.data))
from_footage, _ = calibrate_site(PROFILE, filmed(vectors(150, 50), camera=0.55))
(out / "folder-profile.npz").write_bytes(from_folder.to_bytes())
(out / "footage-profile.npz").write_bytes(from_footage.to_bytes())
from_both, _ = calibrate_site(from_folder, filmed(vectors(150, 50), camera=0.55))
(out / "folder-and-footage-profile.npz").write_bytes(from_both.to_bytes())

kept = {"face_days": CENTURY_DAYS, "alarm_days": CENTURY_DAYS}
kept["rejected_face_hours"] = 24 * CENTURY_DAYS
site = Site(Path(tempfile.mkdtemp()) / "home", retention=kept, review={"reviewers": 2})
site.env["SUDO_USER"] = "operator"
store = site.store()
site.add("Grace Hopper", portrait("Grace Hopper"), "--expires", "2099-01-01", "--list", "yard")
grace = entries.find(store, "Grace Hopper")
crop = entries.photos(store, grace)[0].jpeg
zoe, gone = enlist(store, vectors(2, 7), ["Zoë 李", "Removed Person"], expires=YEAR_2099)
enlist(store, vectors(1, 8), ["Staff"], expires=YEAR_2099, ignore=True)
for name, role in [("desk", "admin"), ("night", "reviewer"), ("former", "reviewer")]:
    users.save(store, name, role, "a long password", "operator", new=True)
site("export", out / "export-before-removals.zip")

box = outbox.Outbox(store, "hook", 1)
box.subscribe()
raised = [alarm(entry, 600 - 60 * n) for n, entry in enumerate([grace, zoe, zoe, zoe, gone])]
for each in raised:
    alarms.record(store, each, crop if each.entry == grace.id else b"face " + each.id.encode())
box.give_up(next(box.due()), raised[0], "HTTP 410")
for place, verdict, by in [
    (0, "confirmed", "desk"),
    (0, "confirmed", "night"),
    (1, "rejected", "night"),
    (2, "confirmed", "desk"),
]:
    alarms.review(store, raised[place].id, verdict, by)
site("remove", "Removed Person", "--yes")
site("users", "remove", "former")
site("profile", "activate", out / "folder-profile.npz")
site("profile", "activate", out / "footage-profile.npz")
site("export", out / "export-person.zip", "--person", "Grace Hopper")
site("export", out / "export.zip")

printed = {
    "list": site.json("list"),
    "alarms": site.json("alarms", "list"),
    "audit": site.json("audit", "list"),
    "users": site.json("users", "list"),
    "profiles": {"folder": from_folder.id, "footage": from_footage.id},
}
spooled = alarm(zoe)
store.spool.put(spooled, b"spooled face")
printed["spooled"] = spooled.public(zoe.name)
(out / "printed.json").write_text(json.dumps(printed, indent=1, ensure_ascii=False) + "\n")
shutil.copytree(site.home / "spool", out / "home/spool")
shutil.copytree(site.home / "redis/appendonlydir", out / "home/redis/appendonlydir")
site.close()
