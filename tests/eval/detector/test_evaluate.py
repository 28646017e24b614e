import json

import numpy as np
import pytest
from PIL import Image

from watchlist.eval.detector.evaluate import evaluate
from watchlist.eval.detector.hits import Hits
from watchlist.eval.detector.labels import read_cmu
from watchlist.eval.detector.paper import paper_systems
from watchlist.eval.detector.reference import Reference
from watchlist.eval.detector.score import match
from watchlist.eval.detector.window import resized
from watchlist.eval.detector.yunet import yunet_systems
from watchlist.vision.photos import read_photo


@pytest.fixture(scope="module")
def pictures(data):
    return read_cmu(data / "cmu-mit")


@pytest.mark.parts
def test_a_sites_frames_show_what_a_small_side_costs(site, eileen, encoder, tmp_path):
    """One face is labelled and seen, one is labelled and absent, and one is not labelled."""
    frame = np.zeros((400, 1200, 3), np.uint8)
    face = resized(read_photo(eileen).pixels, 0.3)
    for left in (0, 600):
        frame[: face.shape[0], left : left + face.shape[1]] = face
    (tmp_path / "frames").mkdir()
    Image.fromarray(frame[..., ::-1]).save(tmp_path / "frames" / "a.png")
    left, top, right, bottom = encoder.detector.in_photo(frame).xyxy[0].tolist()
    boxes = [[left, top, right - left, bottom - top], [300, 300, 40, 40]]
    coco = {
        "images": [{"id": 1, "file_name": "a.png", "width": 1200, "height": 400}],
        "annotations": [{"image_id": 1, "category_id": 1, "bbox": box} for box in boxes],
        "categories": [{"id": 1, "name": "face"}],
    }
    (tmp_path / "frames" / "labels.json").write_text(json.dumps(coco))
    options = ["--side", 160, "--side", 1200, "--report", tmp_path / "report.html"]
    (output,) = site.json("eval", "detector", tmp_path / "frames", *options)
    assert output["faces"] == 2
    assert [
        (r["system"], r["detection_rate"], r["false_detections"]) for r in output["results"]
    ] == [
        ("default", 0.5, 1),
        ("side-160", 0, 0),
        ("side-1200", 0.5, 1),
    ]
    assert (tmp_path / "report.html").read_text().count("<img") == 3


def test_the_default_meets_its_target_and_is_the_products_own(pictures, encoder):
    (result,) = evaluate(yunet_systems(encoder.detector, [], arbitration=False), pictures)
    assert result.working.total.detection_rate >= 0.93
    assert result.working.total.false_detections <= 31
    for picture, hits in result.hits[::16]:
        faces = encoder.detector.in_photo(picture.pixels())
        assert np.array_equal(
            match(hits, picture)[0], match(Hits(faces.xyxy, faces.score), picture)[0]
        )
        assert len(hits) == len(faces)


@pytest.mark.parts
def test_every_system_is_scored_and_arbiters_not_on_set_a(pictures, encoder):
    few = [p for p in pictures if p.path.stem in ("people", "cnn1085", "me")]
    systems = yunet_systems(encoder.detector, [], True) + paper_systems(Reference.load())
    points = {result.system.name: result.working for result in evaluate(systems, few)}
    for number in range(1, 17):
        assert set(points[str(number)].parts) == ({"B"} if number >= 14 else {"A", "B"})
    assert all(point.total.detection_rate > 0.6 for point in points.values())
    assert points["11"].total.false_detections < points["1"].total.false_detections
