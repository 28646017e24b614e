import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.eval.test_curves import ask_reference
from watchlist.arrays import unit
from watchlist.calibration.dataset import Dataset, Stills
from watchlist.errors import DataError
from watchlist.eval.lfw import report as page
from watchlist.eval.lfw.evaluate import Evaluation
from watchlist.eval.lfw.protocol import Split
from watchlist.eval.lfw.tables import tables


def folder_of(counts):
    names = [f"Person\n{number}" for number in range(len(counts))]
    person = np.repeat(range(len(counts)), counts)
    number = np.concatenate([np.arange(count) for count in counts])
    paths = [Path(names[p], f"{n}.jpg") for p, n in zip(person, number, strict=True)]
    return Dataset(names, paths, person, number)


def evaluation_of(counts, noise=0.1, faceless=()):
    """Each person is a random direction, and each of their photos lies near it."""
    data, rng = folder_of(counts), np.random.default_rng(0)
    vectors = rng.normal(size=(len(counts), 32))[data.person]
    vectors = unit(vectors + rng.normal(0, noise, vectors.shape)).astype(np.float32)
    split = Split.of_people(data)
    for role in faceless:
        vectors[getattr(split, role).argmax()] = 0
    stills = Stills(vectors=vectors, templates=vectors, xyxy=np.zeros((len(vectors), 4)))
    return Evaluation(data, split, stills, "made-up", None)


FOLDERS = st.lists(st.integers(1, 6), min_size=15, max_size=25).map(lambda rest: [2] * 5 + rest)


@given(FOLDERS)
def test_each_photo_has_one_role_and_no_stranger_is_listed(counts):
    data = folder_of(counts)
    split = Split.of_people(data)
    assert (np.sum([split.training, split.known, split.strangers["O3"]], axis=0) == 1).all()
    listed, trained = set(data.person[split.gallery]), set(data.person[split.training])
    assert listed == set(data.person[split.known])
    assert 5 <= len(listed) <= len(counts) / 2
    assert not listed & set(data.person[split.strangers["O3"]])
    assert not trained & set(data.person[split.unknown])
    assert np.bincount(data.person[split.gallery]).max() <= 3


@settings(max_examples=8)
@given(FOLDERS)
def test_people_who_are_easy_to_tell_apart_are_all_found(counts):
    for row in evaluation_of(counts).run()["results"]:
        if row["method"] != "lda":
            assert row["rank1"] == 1
            assert row["dir"]["0.1"] in (1, None)


@pytest.mark.parametrize("counts", [[4] * 19, [2] * 4 + [1] * 30])
def test_too_few_people_are_refused_with_the_counts(counts):
    with pytest.raises(DataError, match=f"needs 20 people.* has {len(counts)}"):
        Split.of_people(folder_of(counts))


def test_the_smallest_folder_gives_a_report_that_speaks_only_of_what_it_has(tmp_path):
    report = evaluation_of([2] * 5 + [1] * 15, faceless=["gallery", "unknown"]).run()
    assert report["results"][0]["rank1"] == 0.8
    page.write_page(report, "Ours", tmp_path / "page.html")
    html = (tmp_path / "page.html").read_text()
    assert set(re.findall("<dt>(.*?)</dt>", html)) >= {"G", "S", "U", "O2", "O3", "DIR", "FAR"}
    assert "No face was found in 2 photos" in html
    assert not re.search(r"doubtful|daemon|<td[^>]*>O1", html)
    assert "2 photos that LFW calls" in tables(report | {"doubtful": 2})[-1].note


def test_the_plots_show_none_missed_and_all_missed_inside_their_frames():
    report = evaluation_of([4] * 20).run()
    for axes in page._compare_methods(report).axes:
        to_frame = axes.transScale + axes.transLimits
        (_, none), (_, one_in_ten), (_, every) = to_frame.transform([(1, 0), (1, 0.1), (1, 1)])
        assert 0.02 < none < one_in_ten < every < 0.98
        assert axes.get_yscale() == "symlog"


@pytest.mark.parts
def test_bob_measure_reads_the_scores_and_gets_our_figures(tmp_path):
    evaluation = evaluation_of([6] * 40, noise=1.2, faceless=["known"])
    evaluation.write_scores("evm", scores := tmp_path / "scores.txt")
    code = """
import bob.measure as bob
negatives, positives = bob.load.split(path)
table = np.loadtxt(path)
rows = [table[table[:, 2] == probe] for probe in np.unique(table[:, 2])]
known = [(r[r[:, 0] < 0, 1], r[r[:, 0] > 0, 1]) for r in rows if r[:, 0].max() > 0]
best = np.array([r[:, 1].max() for r in rows if r[:, 0].max() < 0])
rate = bob.detection_identification_rate(known, bob.far_threshold(best, best, 0.1))
print(json.dumps([len(negatives), len(positives), rate]))
"""
    negatives, positives, rate = ask_reference(code, path=str(scores))
    rows = {(r["method"], r["template"], r["probes"]): r for r in evaluation.run()["results"]}
    assert (positives, negatives + positives) == (60, (60 + 110) * 20)
    assert 0.2 < rate < 0.9
    assert rate == pytest.approx(rows["evm", "avg", "O3"]["dir"]["0.1"])


def test_any_folder_is_measured_with_another_embedder_and_nothing_is_stored(site, data, tmp_path):
    people = [p for p in sorted((data / "lfw-sample").iterdir()) if len(list(p.iterdir())) > 3]
    for person in people[:20]:
        (folder := tmp_path / "staff" / person.name.replace("_", " ")).mkdir(parents=True)
        for name, photo in zip("abc", sorted(person.iterdir()), strict=False):
            shutil.copyfile(photo, folder / f"{name}.jpg")
    before = set(site.home.rglob("*"))
    options = ["--embedder", "mobilefacenet", "--scores", tmp_path / "scores.txt"]
    (report,) = site.json("eval", "people", tmp_path / "staff", *options)
    assert report["encoder"].startswith("mobilefacenet-")
    assert report["counts"] == {"gallery": 20, "known": 10, "known_unknown": 10, "unknown": 15}
    assert {row["method"] for row in report["results"]} == {"cos", "lda", "evm", "daemon"}
    table = np.loadtxt(tmp_path / "scores.txt")
    assert table[table[:, 0] == 1, 1].min() > table[table[:, 0] == -1, 1].max()
    assert not {path for path in set(site.home.rglob("*")) - before if "cache" not in path.parts}
    assert not list(site.home.rglob("*.npz"))
