"""Rates that no `eval` command gives: python -m benchmarks.accuracy [SECTION...]

WATCHLIST_EMBEDDER names the embedder, and WATCHLIST_GROUPS a folder that `benchmarks.groups` laid
out. docs/accuracy.md has the data sets.
"""

import os
from functools import cache
from itertools import islice, product

import numpy as np

from benchmarks import disguises
from benchmarks.common import main, needed, row
from benchmarks.groups import ADULTS
from tests.support import chokepoint, models
from watchlist.calibration.appearances import Appearances
from watchlist.calibration.contest import Contest
from watchlist.calibration.dataset import Dataset, encode_central, held_out
from watchlist.calibration.groups import read_groups
from watchlist.calibration.rates import TARGETS, measure, tally
from watchlist.calibration.sample import Sample
from watchlist.compute.cpu.backend import CpuBackend
from watchlist.compute.source import parse_source
from watchlist.daemon.plan import plan_cameras
from watchlist.gallery.crowd import Crowd
from watchlist.gallery.matcher import Matcher
from watchlist.gallery.profile import Profile
from watchlist.gallery.roster import Roster
from watchlist.progress import each
from watchlist.recognition.observe import replay
from watchlist.recognition.watcher import decide
from watchlist.settings import Settings
from watchlist.vision.encoder import Encoder
from watchlist.vision.models.catalogue import embedder_named
from watchlist.vision.photos import read_photo

_LISTS, _LIST_SIZES = 40, (1, 5, 12)
_DISGUISED = 600
_SHORT_LISTS, _CAMERAS, _WALKERS = (1, 10), 20, 1000
_STAGES = {"the first 100": slice(100), "after 600": slice(600, None)}


@cache
def _encoder():
    embedder = embedder_named(os.environ.get("WATCHLIST_EMBEDDER", "sface"))
    return Encoder(CpuBackend(), models.FILES, embedder)


def _profile():
    return Profile.shipped(_encoder().fingerprint)


def _encoded(paths, disguise=None):
    """Each photo's embedding and template, which are zero if it shows no face."""
    encoder = _encoder()

    def one(path):
        image = read_photo(path).pixels
        if disguise and len(faces := encoder.detector.in_photo(image)):
            image = disguise(image.copy(), faces.points_xy[faces.most_central(image.shape)])
        found = encode_central(encoder, image, enrol=True)
        return found[:2] if found else np.zeros((2, len(_profile().space.mean)), np.float32)

    return np.array(list(each(one, paths))).transpose(1, 0, 2)


def _rates(what, probes, templates, size, known=False):
    """Row i of both is one person. If `known`, they are from different photos."""
    (listed,) = np.nonzero(templates.any(axis=1))
    passing, own = Appearances.of_stills(probes[listed]), np.full(len(listed), known)
    same = np.arange(len(passing.owner)), passing.probed
    people = np.arange(len(listed))
    contest = Contest.of(_profile(), "stills", passing, people, templates[listed], same, own)
    for rate in tally([(None, 1, contest)], [size]):
        found = [f"{rate.found:.1%} found"] if known else []
        row(f"{what}: {len(listed)} people. {_case(rate)}", _times(rate), *found)


def _times(rate):
    times = np.array([rate.realised, *rate.interval]) / rate.target
    return "{:.2f} times the target ({:.2f} to {:.2f})".format(*times)


def _lfw():
    data = Dataset.read(needed("WATCHLIST_LFW"))
    return data, np.array(data.paths), held_out(data)[data.person]


def found(_):
    """The LFW people whom profiles leave out, listed from their first photo."""
    data, paths, unseen = _lfw()
    firsts = unseen & (data.number == 0) & (data.counts[data.person] > 1)
    templates = np.zeros((len(data.names), len(_profile().space.mean)), np.float32)
    templates[data.person[firsts]] = _encoded(paths[firsts])[1]
    others = unseen & (data.number > 0) & templates.any(axis=1)[data.person]
    vectors, who = _encoded(paths[others])[0], data.person[others]
    lists = np.array_split(np.unique(who), len(np.unique(who)) // 100)
    named = np.zeros(len(who), bool)
    for people in lists:
        # Each list is filled up to, or cut down to, 100 for each of its people in turn.
        for person in people:
            listed = np.r_[person, people[people != person][:99]]
            matcher = _matcher(templates[listed], "stills", 0.01)
            (own,) = np.nonzero((who == person) & vectors.any(axis=1))
            named[own] = [m.passes and m.entry == "0" for m in map(matcher.judge, vectors[own])]
    by_person = np.bincount(who, named)[np.unique(who)] / np.bincount(who)[np.unique(who)]
    row(f"{len(who)} other photos, lists of 100, 1%", f"{named.mean():.1%} found")
    row(f"averaged over their {len(by_person)} people", f"{by_person.mean():.1%} found")


def women(_):
    """The LFW women whom profiles leave out, by the labels of Afifi and Abdelhamed."""
    data, paths, unseen = _lfw()
    female = set(needed("WATCHLIST_LFW_WOMEN").read_text().replace(".jpg", "").split())
    chosen = unseen & (data.number == 0) & np.isin([path.stem for path in paths], list(female))
    _rates("Women", *_encoded(paths[chosen]), 100)


def profiles(_):
    """CFP (Sengupta et al.): faces in profile, against a list in profile and a frontal one."""
    people = sorted(path.parents[1] for path in needed("WATCHLIST_CFP").glob("**/profile/01.jpg"))
    probes = _encoded([person / "profile" / "02.jpg" for person in people])[0]
    for pose in ("profile", "frontal"):
        templates = _encoded([person / pose / "01.jpg" for person in people])[1]
        _rates(f"Listed from a {pose} photo", probes, templates, 100, known=True)


def shared(_):
    """Lists and strangers who share something that calibration has never seen."""
    data, paths, unseen = _lfw()
    chosen = paths[unseen & (data.counts[data.person] == 1)][:_DISGUISED]
    for name, disguise in disguises.ALL.items():
        _rates(name, *_encoded(chosen, disguise), 50)


def same_camera(bench):
    """Random lists, enrolled from the ChokePoint clip's own frames, against the others."""
    encoder, labels, names = _encoder(), chokepoint.labels(bench.crowd), chokepoint.PEOPLE
    chokepoint.cut_out(bench.crowd, bench.folder / "people", range(len(names)))
    templates = _encoded([bench.folder / "people" / name / "1.png" for name in names])[1]
    (plan,) = plan_cameras(Settings(), [str(bench.crowd)])
    samplings = []
    for first in range(3):
        frames = islice(encoder.backend.decode(parse_source(str(bench.crowd))), first, None, 3)
        samplings.append(list(replay(encoder, frames, observer=plan.recognisers()[0])))

    for far, size in product(TARGETS, _LIST_SIZES):
        rng, false, true = np.random.default_rng(0), [], 0
        for number in range(_LISTS * len(samplings)):
            listed = rng.choice(len(names), size, replace=False)
            matcher, watcher = _matcher(templates[listed], "passages", far), plan.recognisers()[1]
            observed = [(watcher, each) for each in samplings[number % len(samplings)]]
            raised = {
                (labels.who(probe.view.offset_s, probe.view.xyxy), names[listed[int(match.entry)]])
                for decision in decide(matcher, observed)
                for probe, match in decision.alarms
            }
            false += [(who, entry) for who, entry in raised if who not in (entry, None)]
            true += len({entry for who, entry in raised if who in (entry, None)})
        lists = _LISTS * len(samplings)
        row(
            f"Lists of {size}, {far:.1%}",
            f"{len(false) / lists / (len(names) - 1) / far:.2f} times the target",
            f"pairs of people: {len(set(map(frozenset, false)))}",
            f"{true / lists / size:.1%} found",
        )


@cache
def _grouped():
    folder = needed("WATCHLIST_GROUPS")
    data = Dataset.read(folder / "check")
    groups = read_groups(folder / "groups.csv", data.names)
    return Sample.join([Sample.take(data, _encoder(), folder / "cache")], groups)


def older(_):
    """Each group's oldest subgroup, with one photo of each person: many are public figures."""
    sample = _grouped()
    chosen = (sample.subgroups == f"from {ADULTS[0]}") & (sample.times_before == 0)
    rates = measure(_profile(), sample, chosen, _SHORT_LISTS)
    for pooled in rates.rates:
        case = [rate for rate in rates.groups if _case(rate) == _case(pooled)]
        worst = max(case, key=lambda rate: rate.realised)
        row(_case(pooled), _times(pooled), f"{worst.group}: {_times(worst)}")


def _case(rate):
    return f"{rate.kind.capitalize()}, lists of {rate.list_size}, {rate.target:.1%}"


def cameras(_):
    """Each group walks past a camera of its own, whose corrections `eval rates` leaves out."""
    sample = _grouped()
    passages = sample.appearances(_profile().traits, sample.usable)["passages"]
    for size in _SHORT_LISTS:
        rates = {
            group: _walk_past(sample, passages, rows, size) / 0.01
            for group, rows in sample.by_group(sample.usable, len(sample.names))
        }
        for stage, times in zip(_STAGES, np.transpose(list(rates.values())), strict=True):
            worst = f"{times.max():.2f} for {list(rates)[times.argmax()]}"
            row(f"Lists of {size}, 1%, {stage}", f"{times.mean():.2f} times the target", worst)


def _walk_past(sample, passages, rows, size):
    """The share of these people who raise an alarm on lists of them, in each of the `_STAGES`."""
    rng, alarms = np.random.default_rng(0), np.zeros(_WALKERS)
    passages = passages.only(np.isin(passages.person, rows) & passages.seen)
    probes = np.split(np.arange(len(passages.owner)), np.flatnonzero(np.diff(passages.owner)) + 1)
    for _ in range(_CAMERAS):  # A small group walks past several times.
        listed, crowd = rng.choice(rows, size, replace=False), Crowd()
        matcher = _matcher(sample.templates[1][listed], "passages", 0.01)
        strangers = np.delete(np.arange(len(passages)), sample.same(passages.person, listed)[0])
        for turn, walker in enumerate(np.resize(rng.permutation(strangers), _WALKERS)):
            vectors, small = passages.vectors[probes[walker]], passages.small[probes[walker]]
            near = np.flatnonzero(matcher.screen(vectors, small))
            if any(matcher.judge(vectors[n], small[n], crowd=crowd).passes for n in near):
                alarms[turn] += 1 / _CAMERAS
            else:
                matcher.add_stranger(crowd, vectors, small)
    return np.array([alarms[turns].mean() for turns in _STAGES.values()])


def _matcher(templates, kind, far):
    roster = Roster.of(templates, _profile().space)
    return Matcher(_profile(), roster, kind, far, _encoder().backend.product)


if __name__ == "__main__":
    main(found, women, profiles, shared, same_camera, older, cameras)
