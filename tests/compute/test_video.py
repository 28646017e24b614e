import shutil
import subprocess

import numpy as np
import pytest

from tests.support.parts import program
from watchlist.compute.cpu.backend import CpuBackend
from watchlist.compute.cpu.video import VideoWriter, decode
from watchlist.compute.source import parse_source
from watchlist.errors import VideoError


def frames(path):
    return list(decode(parse_source(str(path))))


def test_uneven_timestamps_and_colours_survive_writing_and_reading(tmp_path):
    writer = VideoWriter(tmp_path / "odd: name%d.mp4")
    for offset in (0, 0.1, 0.15, 2):
        writer.write(np.full((49, 65, 3), (200, 100, 20), np.uint8), offset)
    writer.close()
    read = frames(tmp_path / "odd: name%d.mp4")
    assert [frame.offset_s for frame in read] == pytest.approx([0, 0.1, 0.15, 2])
    assert read[0].image()[20, 20].tolist() == pytest.approx([200, 100, 20], abs=4)


@pytest.mark.parametrize("content", [b"", b"not a video" * 100])
def test_a_file_that_is_not_video_is_refused(tmp_path, content):
    (tmp_path / "x.mp4").write_bytes(content)
    with pytest.raises(VideoError, match=r"x\.mp4: "):
        frames(tmp_path / "x.mp4")


def test_a_file_cut_short_gives_its_frames_and_then_an_error(clip, tmp_path):
    cut = tmp_path / "cut.mp4"
    cut.write_bytes(clip.read_bytes()[: clip.stat().st_size * 2 // 3])
    read = []
    with pytest.raises(VideoError, match="damaged"):
        read.extend(decode(parse_source(str(cut))))
    assert 10 < len(read) < 50


def test_a_large_reduction_averages_and_does_not_shift():
    image = np.zeros((800, 800, 3), np.uint8)
    image[400:, ::2] = 200
    (small,) = CpuBackend().warp(
        [image], np.array([[[1 / 8, 0, -7 / 16], [0, 1 / 8, -7 / 16]]]), (100, 100)
    )
    assert small[:50].max() == 0
    assert np.unique(small[50:]).tolist() == [100]


@pytest.mark.parts
@pytest.mark.parametrize(
    "steps",
    [
        [["-vf", "transpose=1"], ["-c", "copy", "-metadata:s:v", "rotate=90"]],
        [["-vf", "scale=iw/2:ih,setsar=2"]],
        [["-pix_fmt", "yuv420p10le"]],
    ],
    ids=["rotated", "anamorphic", "10-bit"],
)
def test_pictures_come_out_upright_and_in_proportion(clip, tmp_path, steps):
    path = shutil.copy(clip, tmp_path / "0.mp4")
    for number, options in enumerate(steps, 1):
        source, path = path, tmp_path / f"{number}.mp4"
        subprocess.run([program("ffmpeg"), "-v", "error", "-i", source, *options, path], check=True)
    original, changed = frames(clip)[20], frames(path)[20]
    assert np.abs(original.image().astype(int) - changed.image()).mean() < 5
    assert changed.thumbnail().mean() == pytest.approx(original.thumbnail().mean(), rel=0.1)
