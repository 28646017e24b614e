import re
import shutil
from dataclasses import replace

import numpy as np
import pytest

from tests.support.parts import ffmpeg
from watchlist.compute.cpu.backend import CpuBackend
from watchlist.compute.cpu.video import VideoWriter, decode
from watchlist.compute.source import parse_source
from watchlist.errors import VideoError


def frames(path, **settings):
    return list(decode(replace(parse_source(str(path)), **settings)))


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
        ffmpeg("-i", source, *options, path)
    original, changed = frames(clip)[20], frames(path)[20]
    assert np.abs(original.image().astype(int) - changed.image()).mean() < 5
    assert changed.thumbnail().mean() == pytest.approx(original.thumbnail().mean(), rel=0.1)


@pytest.mark.parts
@pytest.mark.parametrize(
    ("change", "settings"),
    [
        ("transpose=cclock", {"rotate": 90}),
        ("hflip,vflip", {"rotate": 180}),
        ("transpose=cclock,scale=iw/2:ih,setsar=1", {"rotate": 90, "aspect": 3 / 4}),
    ],
)
def test_settings_mend_a_picture_that_carries_no_flag(clip, tmp_path, change, settings):
    ffmpeg("-i", clip, "-frames:v", 1, "-vf", f"scale=320:240,{change}", tmp_path / "odd.mp4")
    ffmpeg("-i", clip, "-frames:v", 1, "-s", "320x240", "-aspect", "4:3", tmp_path / "true.mp4")
    (odd,), (true,) = frames(tmp_path / "odd.mp4", **settings), frames(tmp_path / "true.mp4")
    assert np.abs(odd.image().astype(int) - true.image()).mean() < 5


@pytest.mark.parts
def test_interlaced_video_comes_out_without_its_comb(tmp_path):
    fields = "color=s=64x48:d=0.2,format=yuv420p,geq='if(mod(Y,2),200,50)':128:128,setfield=tff"
    ffmpeg("-f", "lavfi", "-i", fields, "-flags", "+ildct+ilme", tmp_path / "d1.mp4")
    images = [frame.image() for frame in frames(tmp_path / "d1.mp4")]
    assert [(image.shape, np.ptp(image) < 9) for image in images] == [((48, 64, 3), True)] * 5


def counter(path, *options):
    """Twenty noisy seconds with sound, whose brightness tells the time."""
    picture = "color=s=160x120:r=10:d=20,format=yuv420p,geq='20+N+20*random(1)':128:128"
    inputs = ["-f", "lavfi", "-i", picture, "-f", "lavfi", "-i", "sine=d=20"]
    ffmpeg(*inputs, "-c:v", "libx264", "-preset", "veryfast", "-g", 10, *options, path)
    return path


def lateness(frame):
    return frame.offset_s - (frame.thumbnail().mean() - 29.5) / 10


@pytest.mark.parts
@pytest.mark.parametrize("kind", ["mkv", "avi", "ts", "mp4"])
def test_a_recording_is_read_past_its_damage_with_true_offsets(tmp_path, kind):
    path = counter(tmp_path / f"door.{kind}")
    assert len(frames(path)) == 200
    later = frames(path, start_s=15.5)
    assert later[0].offset_s <= 15.5
    assert abs(lateness(later[0])) < 0.45

    content, read = bytearray(path.read_bytes()), []
    fifth = len(content) // 5
    content[2 * fifth : 3 * fifth] = bytes(fifth)
    path.write_bytes(content)
    with pytest.raises(VideoError, match="damaged") as caught:
        read.extend(decode(parse_source(str(path))))
    start, end = map(float, re.search(r"from (\S+) s to (\S+) s$", str(caught.value)).groups())
    assert (start, end) == pytest.approx((8, 12.5), abs=1.5)
    assert len(read) > 140
    assert all(abs(lateness(frame)) < 0.45 for frame in read[-60:])


@pytest.mark.parts
@pytest.mark.parametrize("kind", ["mkv", "ts", "mp4"])
def test_a_recorder_that_pauses_has_lost_nothing(tmp_path, kind):
    pause = ("-vf", "select='not(between(t,5,12))'", "-fps_mode", "vfr")
    assert frames(counter(tmp_path / f"door.{kind}", *pause))[-1].offset_s == pytest.approx(19.9)
