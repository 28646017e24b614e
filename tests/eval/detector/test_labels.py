import json
import shutil

import pytest
from PIL import Image

from watchlist.errors import DataError
from watchlist.eval.detector.coco import read_coco
from watchlist.eval.detector.labels import read_cmu
from watchlist.eval.detector.window import count_windows

IMAGE = {"id": 1, "file_name": "a.png", "width": 64, "height": 48}
LABEL = {"image_id": 1, "category_id": 1, "bbox": [4, 6, 20, 30]}
CATEGORIES = [{"id": 0, "name": "person"}, {"id": 1, "name": "Face"}]


def export(
    root, at="labels.json", files=("a.png",), image=None, label=None, encoding="utf-8", **top
):
    for name in (at, *files):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
    for name in files:
        Image.new("RGB", (64, 48)).save(root / name)
    coco = {
        "images": [IMAGE | (image or {})],
        "annotations": [LABEL | (label or {}), LABEL | {"category_id": 0, "bbox": [0, 0, 9, 9]}],
        "categories": CATEGORIES,
    }
    (root / at).write_text(json.dumps(coco | top), encoding)
    return root


@pytest.mark.parametrize(
    "form",
    [
        {"at": "annotations/instances_default.json", "files": ["images/default/a.png"]},
        {"at": "train/_annotations.coco.json", "files": ["train/a.png", "valid/a.png"]},
        {"files": ["images/a.png"], "image": {"file_name": "/data/upload/3/a.png"}},
        {"files": ["door/a.png", "yard/a.png"], "image": {"file_name": "C:\\frames\\door\\a.png"}},
        {"files": ["a.png", "copy/a.png"]},
        {"label": {"image_id": "1", "bbox": ["4", "6", "20.0", "30"], "iscrowd": 0}},
        {"encoding": "utf-8-sig"},
        {"encoding": "utf-16"},
    ],
)
def test_exports_read_alike(tmp_path, form):
    (picture,) = read_coco(export(tmp_path, **form))
    assert picture.path == tmp_path / form.get("files", ["a.png"])[0]
    assert picture.faces_xyxy.tolist() == [[4, 6, 24, 36]]
    assert picture.pixels().shape == (48, 64, 3)


def test_crowds_empty_frames_and_other_categories(tmp_path):
    images = [IMAGE, IMAGE | {"id": 2, "file_name": "b.png"}]
    export(
        tmp_path,
        files=["a.png", "b.png"],
        images=images,
        annotations=[LABEL, LABEL | {"iscrowd": 1}],
    )
    assert [(len(p.faces_xyxy), len(p.crowds_xyxy)) for p in read_coco(tmp_path)] == [
        (1, 1),
        (0, 0),
    ]
    assert read_coco(export(tmp_path), "Person")[0].faces_xyxy.tolist() == [[0, 0, 9, 9]]


@pytest.mark.parametrize(
    ("form", "message"),
    [
        ({"files": []}, "'a.png' is labelled, but .* has 0 files"),
        ({"files": ["x/a.png", "y/a.png"]}, "has 2 files"),
        ({"image": {"width": 48, "height": 64}}, "64 x 48 when upright, but was labelled at 48"),
        ({"label": {"bbox": [0.1, 0.1, 0.3, 0.4]}}, "annotations.0: bbox .* pixels"),
        ({"label": {"bbox": [50, 30, 62, 46]}}, "annotations.0: bbox"),
        ({"label": {"bbox": []}}, "annotations.0: bbox"),
        ({"label": {"bbox": [1, 1, 9, None]}}, "annotations.0.bbox.3"),
        ({"label": {"image_id": 7}}, "not listed"),
        ({"label": {"category_id": 0}}, "--category: face, person"),
        ({"images": [IMAGE, IMAGE]}, "more than one image has the id 1"),
        ({"images": [IMAGE, IMAGE | {"id": 2}]}, "labelled twice"),
        ({"annotations": [LABEL, LABEL]}, "annotations.1 repeats"),
        ({"images": None}, "not COCO labels"),
        ({"at": "labels.txt"}, "neither"),
    ],
)
def test_doubtful_labels_are_refused(tmp_path, form, message):
    with pytest.raises(DataError, match=message):
        read_coco(export(tmp_path, **form))[0].pixels()


def test_the_test_sets_are_the_papers(data):
    pictures = read_cmu(data / "cmu-mit")
    assert (len(pictures), sum(len(p.faces_xyxy) for p in pictures)) == (130, 511)
    windows = sum(count_windows(picture.pixels().shape) for picture in pictures)
    assert windows == pytest.approx(22_053_124 + 9_678_084 + 51_368_003, rel=0.01)


def test_an_incomplete_test_set_is_refused(data, tmp_path):
    root = shutil.copytree(data / "cmu-mit", tmp_path / "cmu", copy_function=shutil.copyfile)
    (root / "test-low" / "me.gif").rename(root / "test-low" / "you.gif")
    with pytest.raises(DataError, match=r"me\.gif is labelled, but is not there"):
        read_cmu(root)
    (root / "test-low" / "you.gif").unlink()
    with pytest.raises(DataError, match="22 pictures; set B has 23"):
        read_cmu(root)
    (root / "list.html").write_bytes((root / "list.html").read_bytes()[:3000])
    with pytest.raises(DataError, match="0 faces for set A"):
        read_cmu(root)
