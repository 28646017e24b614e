"""Rates that no `eval` command gives: python -m benchmarks.accuracy [SECTION...]"""

import shutil
from collections import defaultdict
from itertools import islice

import numpy as np
from watchlist.daemon.encounters import Encounters
from watchlist.eval.calibrate import held_out
from watchlist.eval.dataset import ENROLLED_PHOTOS, Dataset
from watchlist.vision.observe import Shot, Viewpoint, observe

from benchmarks.common import main, needed, row
from tests.support import chokepoint, models
from watchlist.compute.cpu.backend import CpuBackend
from watchlist.compute.source import parse_source
from watchlist.enrol.photo import prepare, vectors
from watchlist.enrol.request import Picture
from watchlist.gallery.matcher import Matcher
from watchlist.gallery.profile import Profile
from watchlist.gallery.roster import Roster
from watchlist.settings import Settings
from watchlist.vision.encoder import Encoder

_LISTS, _LISTED = 100, 5
_LFW_CENTRE = 125


def identify(bench):
    """LFW through `import` and `identify --far 0.01`, with everyone who has four photos listed."""
    data, site = Dataset.read(needed("WATCHLIST_LFW")), bench.site()
    paths, listed = np.array(data.paths), data.counts[data.person] > ENROLLED_PHOTOS
    for path in paths[listed & (data.number < ENROLLED_PHOTOS)]:
        (folder := bench.folder / "people" / path.parent.name).mkdir(parents=True, exist_ok=True)
        shutil.copy(path, folder)
    site("import", bench.folder / "people", "--reason", "Test", "--face", "centre", status=None)

    def central_names(photos):
        faces = defaultdict(list)
        for face in site.json("identify", "--far", 0.01, *photos):
            away = np.linalg.norm(np.reshape(face["box"], (2, 2)).mean(axis=0) - _LFW_CENTRE)
            faces[face["file"]].append((away, face["person"] or ""))
        return np.array([min(faces[str(photo)], default=(0, ""))[1] for photo in photos])

    known = paths[listed & (data.number >= ENROLLED_PHOTOS)]
    strangers = paths[held_out(data)[data.person]]
    right = central_names(known) == [path.parent.name for path in known]
    row(f"{len(site.names())} listed", f"{right.mean():.2%} of {len(known)} photos named")
    row("strangers", f"{(central_names(strangers) != '').mean():.2%} of {len(strangers)} matched")


def same_camera(bench):
    """Random lists of five, enrolled from the ChokePoint clip's own frames, against the others."""
    encoder, profile = Encoder(CpuBackend(), models.FILES), Profile.shipped()
    everyone = range(len(chokepoint.PEOPLE))
    chokepoint.cut_out(bench.crowd, bench.folder / "people", everyone)
    photos = sorted(bench.folder.glob("people/*/1.png"))
    templates = vectors([prepare(encoder, Picture(photo)) for photo in photos])
    placed = profile.space.place(templates)

    for first, step in ((0, 3), (1, 3), (2, 3), (0, 1)):
        viewpoint = Viewpoint()
        frames = islice(encoder.backend.decode(parse_source(str(bench.crowd))), first, None, step)
        shots = (Shot(viewpoint, frame.offset_s, frame.image()) for frame in frames)
        sights = [(shot.offset_s, observe(encoder, [shot])[0]) for shot in shots]
        # Each track is taken to be whoever, of all 24, it ever looks most like.
        likeness = defaultdict(lambda: -1)
        for look in (look for _, sight in sights for look in sight.looks):
            cosines = placed @ profile.space.project(look.vector)
            likeness[look.person] = np.maximum(likeness[look.person], cosines)

        for far in (0.01, 0.001):
            rng, false, found, repeats = np.random.default_rng(0), [], 0, 0
            for _ in range(_LISTS):
                listed = rng.choice(everyone, _LISTED, replace=False)
                roster = Roster.of(templates[listed], profile.space)
                matcher = Matcher(profile, roster, "passages", far, encoder.backend.product)
                raised = [(likeness[p].argmax(), listed[n]) for p, n in _alarms(sights, matcher)]
                pairs = set(raised)
                repeats += len(raised) - len(pairs)
                false += [(who, entry) for who, entry in pairs if who != entry]
                found += sum(who == entry for who, entry in pairs)
            row(
                f"every {step} frame(s) from {first}, target {far:.1%}",
                f"{len(false) / _LISTS / (len(everyone) - 1) / far:.1f} times the target",
                f"from {len(set(false))} pair(s) of people",
                f"{found / _LISTS / _LISTED:.1%} found",
                f"{repeats / _LISTS / _LISTED:.1%} twice",
            )


def _alarms(sights, matcher):
    encounters = Encounters(Settings().passage_gap_s, Viewpoint().tracker.lost_after_s)
    for offset_s, sight in sights:
        candidates = matcher.candidates(np.array([look.vector for look in sight.looks]))
        for look, match in encounters.update(offset_s, sight, candidates):
            yield look.person, int(match.entry)


if __name__ == "__main__":
    main(identify, same_camera)
