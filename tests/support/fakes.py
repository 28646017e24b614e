"""Made-up entries and alarms, stored through the product's own functions."""

import time

import numpy as np

from watchlist.arrays import unit
from watchlist.compute.cpu.backend import CpuBackend
from watchlist.gallery.matcher import Matcher
from watchlist.gallery.profile import Profile
from watchlist.gallery.roster import Roster, pack_models
from watchlist.store import entries
from watchlist.store.records import Alarm, Entry, StoredPhoto, new_id

PROFILE = Profile.shipped()


def vectors(count, seed=0):
    """Spread as strangers are, so that they fill a list as real people would."""
    space, rng = PROFILE.space, np.random.default_rng(seed)
    own = unit(rng.standard_normal((count, len(space.mean)), np.float32))
    return unit(space.mean + own + 0.3 * rng.choice(space.centres, count))


def enlist(store, templates, names=None, jpeg=b"jpeg", **details):
    now = time.time()
    details = {"expires": now + 1e6, "lists": ["default"], "ignore": False} | details
    made = [
        Entry(new_id(), name, "A test", "tester", now, photos=[new_id()], **details)
        for name in names or [f"Person {new_id()}" for _ in templates]
    ]
    models = pack_models(templates, PROFILE.space)

    def change(pipe):
        for entry, template, model in zip(made, templates, models, strict=True):
            photo = StoredPhoto(entry.photos[0], jpeg, template.tobytes())
            entries.put(pipe, entry, None)
            entries.put_face(pipe, entry.id, [photo], model, PROFILE.encoder)
        return {"entries": [entry.id for entry in made]}

    store.commit("tester", "add", change)
    return made


def alarm(entry, age_s=0, camera="door"):
    when = time.time() - age_s
    return Alarm(new_id(), entry.id, camera, when, 1.5, 0.99, 0.5, [1, 2, 3, 4], 5e-5, 0.001, "p")


def matcher(templates, far=0.001, kind="passages", profile=PROFILE):
    """For a list on which each entry's id and name are its row number."""
    roster = Roster.of(templates, profile.space)
    return Matcher(profile, roster, kind, far, CpuBackend().product)
