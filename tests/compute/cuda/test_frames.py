from dataclasses import replace

import av
import cv2
import numpy as np
import pytest

from tests.compute.cuda.backends import backend_named
from watchlist.compute.cpu.frame import DecodedFrame
from watchlist.compute.cpu.video import VideoWriter
from watchlist.compute.source import parse_source


def colours():
    patches = np.random.default_rng(0).integers(0, 256, (4, 6, 3), np.uint8)
    return cv2.resize(patches, (640, 480))


@pytest.mark.parts
@pytest.mark.parametrize("extent", [0, 1, 2], ids=["unstated", "limited", "full"])
@pytest.mark.parametrize("space", [1, 2, 4, 5, 6, 7, 9])
def test_nv12_becomes_the_picture_that_ffmpeg_makes_of_it(space, extent):
    import torch

    from watchlist.compute.cuda.video import CardFrame

    planar = av.VideoFrame.from_ndarray(colours(), format="bgr24").reformat(format="yuv420p")
    planar.colorspace, planar.color_range = space, extent
    on_cpu = DecodedFrame(0, 0, 0, planar, 1)
    decoded = replace(on_cpu, raw=planar.reformat(format="nv12"))
    frame = CardFrame(0, 0, 0, decoded, torch.device("cpu"))
    assert frame.in_place
    # FFmpeg's fast conversion rounds down at each step.
    np.testing.assert_allclose(frame.image().numpy(), on_cpu.image().astype(int), atol=3)
    np.testing.assert_allclose(frame.thumbnail(), on_cpu.thumbnail().astype(int), atol=1)
    assert not replace(frame, decoded=replace(decoded, pixel_aspect=2)).in_place


@pytest.mark.parts
@pytest.mark.parametrize("rotate", [90, 180, 270])
@pytest.mark.parametrize("layout", ["nv12", "yuv420p"])
def test_a_turned_camera_gives_the_cpus_picture_and_thumbnail(layout, rotate):
    import torch

    from watchlist.compute.cuda.video import CardFrame

    large = av.VideoFrame.from_ndarray(cv2.resize(colours(), (1600, 900)), format="bgr24")
    on_cpu = DecodedFrame(0, 0, 0, large.reformat(format="yuv420p"), 1, rotate)
    decoded = replace(on_cpu, raw=on_cpu.raw.reformat(format=layout))
    frame = CardFrame(0, 0, 0, decoded, torch.device("cpu"))
    backend, wanted = backend_named("torch-on-cpu"), on_cpu.image().astype(int)
    np.testing.assert_allclose(backend.pixels(frame.lazy_image()), wanted, atol=3)
    (part,) = backend.warp([frame.lazy_image()], np.array([[[1.0, 0, -50], [0, 1, -70]]]), (64, 32))
    np.testing.assert_allclose(backend.pixels(part), wanted[70:102, 50:114], atol=3)
    np.testing.assert_allclose(frame.thumbnail(), on_cpu.thumbnail().astype(int), atol=1)


@pytest.mark.gpu
def test_h264_is_decoded_by_nvdec_and_held_frames_are_not_overwritten(tmp_path):
    writer, pictures = VideoWriter(clip := tmp_path / "clip.mp4", crf=10), []
    for number in range(60):
        pictures.append(np.roll(colours(), 8 * number, axis=1))
        writer.write(pictures[-1], number / 25)
    writer.close()
    backend = backend_named("torch")
    frames = list(backend.decode(parse_source(str(clip))))
    assert all(frame.decoded.raw.format.name == "cuda" and frame.in_place for frame in frames)
    for frame, picture in zip(frames, pictures, strict=True):
        assert cv2.absdiff(backend.pixels(frame.image()), picture).mean() < 3
