import numpy as np
import pytest
from PIL import Image


def test_a_sideways_photo_is_identified_with_its_box_where_the_face_is(listed, grace, tmp_path):
    with Image.open(grace) as photo:
        width, height = photo.size
        for turn in (90, 180, 270):
            photo.rotate(turn, expand=True).save(tmp_path / f"{turn:03}.png")
    upright, *turned = listed.json("identify", grace, *sorted(tmp_path.glob("*.png")))
    left, top, right, bottom = upright["box"]
    assert [face["person"] for face in turned] == ["Grace"] * 3
    expected = [
        [top, width - right, bottom, width - left],
        [width - right, height - bottom, width - left, height - top],
        [height - bottom, left, height - top, right],
    ]
    assert np.array([face["box"] for face in turned]) == pytest.approx(np.array(expected), abs=2)


def test_a_mistyped_list_is_an_error_and_not_an_answer(listed, grace):
    assert "there is no list 'yrad'" in listed.refuses("identify", grace, "--list", "yrad")
