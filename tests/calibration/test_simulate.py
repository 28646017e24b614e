import cv2
import numpy as np

from watchlist.calibration.simulate import Scene, Walker, film
from watchlist.eval.portraits import film_walk
from watchlist.progress import each


def test_one_seed_gives_one_clip(tmp_path):
    def filmed(number):
        path = tmp_path / f"{number}.mp4"
        film_walk(["Grace Hopper", "Eileen Collins"] * 4, path, Scene(18, 32, frames=12, crf=28))
        return path.read_bytes()

    assert len(set(each(filmed, range(8)))) == 1


def test_beyond_a_tight_crop_it_is_as_black_as_in_a_template(tmp_path):
    face, scene = np.full((60, 60, 3), 200, np.uint8), Scene(40, 40, frames=2)
    film([Walker(face, np.array([0, 0, 60, 60]))], scene, tmp_path / "walk.mp4", seed=0)
    _, frame = cv2.VideoCapture(tmp_path / "walk.mp4").read()
    lane = frame[:, : scene.lane_px]
    assert lane[:10].mean() < 10
    assert lane[35:50, 35:50].mean() > 190
