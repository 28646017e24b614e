from watchlist.calibration.simulate import Scene
from watchlist.eval.portraits import film_walk
from watchlist.progress import each


def test_one_seed_gives_one_clip(tmp_path):
    def filmed(number):
        path = tmp_path / f"{number}.mp4"
        film_walk(["Grace Hopper", "Eileen Collins"] * 4, path, Scene(18, 32, frames=12, crf=28))
        return path.read_bytes()

    assert len(set(each(filmed, range(8)))) == 1
