from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from skimage import data as samples

from watchlist.errors import DataError
from watchlist.eval.detector.examples import read_portraits, read_scenery
from watchlist.eval.detector.hits import iou
from watchlist.eval.detector.paper import paper_systems
from watchlist.eval.detector.reference import Reference
from watchlist.eval.detector.training import Schedule, gather, train
from watchlist.eval.detector.window import count_windows, grey, resized, window_on
from watchlist.vision.photos import read_photo


@pytest.fixture(scope="module")
def small(eileen):
    return resized(read_photo(eileen).pixels, 0.3)


def test_system_11_finds_a_face_where_yunet_does(small, encoder):
    (system,) = (s for s in paper_systems(Reference.load()) if s.name == "11")
    hits = system.combine([part.above(0) for part in system.searches[0](small)])
    assert len(hits) == 1
    assert iou(hits.xyxy, window_on(encoder.detector.in_photo(small).points_xy)) > 0.6


def test_the_screen_spares_most_windows_and_keeps_the_best(small):
    image, screened = grey(small), Reference.load()
    exhaustive = replace(screened, screen=None)
    seen = [sum(len(xyxy) for xyxy, _ in d.candidates(image)) for d in (screened, exhaustive)]
    assert seen[0] * 10 < seen[1] == count_windows(image.shape)
    for few, many in zip(screened.scan(image), exhaustive.scan(image), strict=True):
        assert few.score.max() == pytest.approx(many.score.max(), abs=1e-3)


def test_a_picture_smaller_than_the_window_has_no_hits():
    assert [len(hits) for hits in Reference.load().scan(np.zeros((19, 50), np.uint8))] == [0] * 4


@pytest.mark.parts
def test_training_is_seeded_and_learns(small, encoder, tmp_path):
    face, gravel, text = (tmp_path / name for name in ("face.png", "gravel.png", "notes"))
    Image.fromarray(small[..., ::-1]).save(face)
    Image.fromarray(samples.gravel()[:160, :160]).save(gravel)
    text.write_text("not a picture")
    scenery = read_scenery([face, gravel, text], encoder.detector)
    assert len(scenery) == 1
    chips, portraits = read_portraits([face, gravel], encoder.detector)
    schedule = Schedule(faces=200, scenes=3, rounds=2, added=100, steps=15)

    def trained(seed):
        examples = gather(chips, portraits, scenery, seed, schedule)
        train(examples, seed, schedule, print).save(tmp_path / "weights.npz")
        return examples, Reference.load(tmp_path / "weights.npz")

    (examples, first), (_, again), (_, other) = map(trained, (1, 1, 2))
    for network, same, different in zip(*(r.networks for r in (first, again, other)), strict=True):
        assert np.array_equal(network.layers[0], same.layers[0])
        assert not np.array_equal(network.layers[0], different.layers[0])
        assert np.median(network(examples.faces)) > 0 > np.median(network(examples.random))


def test_other_files_are_not_weights(tmp_path):
    (tmp_path / "text.npz").write_text("weights")
    np.savez(tmp_path / "other.npz", x=[1])
    for path in tmp_path.iterdir():
        with pytest.raises(DataError, match="not weights"):
            Reference.load(path)
