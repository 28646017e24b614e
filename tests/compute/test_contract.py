"""What every back end must do. Nothing here uses conftest.py, which needs OpenVINO and Redis."""

from concurrent.futures import ThreadPoolExecutor

import av
import cv2
import numpy as np
import pytest
from onnx.reference import ReferenceEvaluator

from tests.compute.cuda.backends import EVERY, backend_named, encoder_named
from tests.compute.cuda.graphs import cosines, residual_embedder, saved
from tests.support import models
from watchlist.arrays import unit
from watchlist.compute.backend import PixelFormat
from watchlist.compute.cpu import video
from watchlist.compute.source import parse_source
from watchlist.errors import VideoError
from watchlist.eval.portraits import portrait
from watchlist.vision.models.catalogue import YUNET
from watchlist.vision.photos import read_photo

pytestmark = pytest.mark.parametrize("name", EVERY)


@pytest.fixture
def backend(name):
    return backend_named(name)


def smooth(rng, height, width):
    return cv2.resize(rng.integers(0, 256, (5, 5, 3), np.uint8), (width, height))


def ramp(rng, height, width):
    across, down = np.meshgrid(np.linspace(0, 255, width), np.linspace(0, 255, height))
    return np.dstack([across, down, (across + down) * rng.uniform(0.2, 0.5)]).astype(np.uint8)


def test_a_shift_moves_pixels_exactly_and_the_rest_is_black(backend):
    image = np.random.default_rng(0).integers(1, 256, (20, 30, 3), np.uint8)
    shifts = np.array([[[1, 0, 5], [0, 1, -2]], [[1, 0, 900], [0, 1, 0]]], float)
    moved, gone = map(backend.pixels, backend.warp([image] * 2, shifts, (40, 24)))
    np.testing.assert_array_equal(moved, np.pad(image[2:], [(0, 6), (5, 5), (0, 0)]))
    assert not gone.any()


@pytest.mark.parametrize("seed", range(4))
def test_a_mixed_batch_is_warped_as_opencv_warps_each_image(backend, seed):
    rng = np.random.default_rng(seed)
    scales = rng.permutation(np.geomspace(0.22, 3, 12))
    # Shrinking averages first, which leaves only a ramp as OpenCV samples it.
    images = [(smooth if s > 0.5 else ramp)(rng, *rng.integers(300, 700, 2)) for s in scales]
    matrices = np.array([cv2.getRotationMatrix2D((0, 0), rng.uniform(0, 360), s) for s in scales])
    matrices[:, :, 2] = (20, 16) - matrices[:, :, :2] @ (150, 150)
    for image, matrix, got in zip(
        images, matrices, backend.warp(images, matrices, (40, 32)), strict=True
    ):
        assert cv2.absdiff(backend.pixels(got), cv2.warpAffine(image, matrix, (40, 32))).max() <= 1


@pytest.mark.parametrize("factor", [2, 3, 5])
def test_shrinking_averages_detail_instead_of_aliasing_it(backend, factor):
    image = np.random.default_rng(0).integers(0, 256, (30 * factor, 40 * factor, 3), np.uint8)
    shift = (1 / factor - 1) / 2
    matrix = np.array([[[1 / factor, 0, shift], [0, 1 / factor, shift]]])
    got = backend.pixels(backend.warp([image], matrix, (40, 30))[0])
    np.testing.assert_allclose(got, image.reshape(30, factor, 40, factor, 3).mean((1, 3)), atol=1)


@pytest.mark.parametrize("count", [1, 131])
def test_a_network_matches_the_onnx_reference_from_any_thread(backend, count, tmp_path):
    rng, model = np.random.default_rng(count), residual_embedder(side=32)
    pixels = PixelFormat(rgb=True, mean=(140.0, 110.0, 60.0), scale=64.0)
    network = backend.network(saved(model, tmp_path), pixels, 32)
    pictures = np.array([smooth(rng, 32, 32) for _ in range(count)])
    batch = backend.warp(pictures, np.array([np.eye(2, 3)] * count), (32, 32))
    inputs = ((pictures[..., ::-1] - pixels.mean) / pixels.scale).transpose(0, 3, 1, 2)
    (expected,) = ReferenceEvaluator(model).run(None, {"x": np.float32(inputs)})
    with ThreadPoolExecutor(3) as pool:
        for start, got in enumerate(pool.map(network, [batch[n:] for n in range(min(count, 3))])):
            assert got.dtype == np.float32
            assert np.linalg.norm(got - expected[start:]) < 0.02 * np.linalg.norm(expected[start:])


@pytest.mark.parametrize("rows", [0, 1, 500])
def test_products_keep_single_precision(backend, rows):
    rng = np.random.default_rng(0)
    fixed, vectors = (unit(rng.standard_normal((n, 128), np.float32)) for n in (rows, 7))
    expected = vectors @ fixed.T
    for least in (-np.inf, 0.1, np.inf):
        *where, values = backend.product(fixed)(vectors, least)
        np.testing.assert_array_equal(where, np.nonzero(expected >= least))
        np.testing.assert_allclose(values, expected[expected >= least], atol=1e-6)


def test_picking_gives_the_same_rows_however_often_a_size_has_been_seen(backend):
    network = backend.network(models.FILES.graphs([YUNET])[0], YUNET.pixels)
    images = [read_photo(portrait(name)).pixels for name in ("Grace Hopper", "Eileen Collins")]
    batch = backend.warp(images * 2, np.array([np.eye(2, 3)] * 4), (512, 640))
    whole = network(batch)
    assert whole.shape == (4, 64 * 80 + 32 * 40 + 16 * 20, 16)
    for _ in range(12):
        *where, rows = network.pick(batch, 0.0)
        assert set(where[0]) == {0, 1, 2, 3}
        np.testing.assert_array_equal(where, np.nonzero(whole[..., 0] >= 0))
        np.testing.assert_allclose(rows, whole[whole[..., 0] >= 0], atol=1e-4)


@pytest.mark.parametrize(
    ("codec", "layout", "turn"),
    [
        ("libx264", "yuv420p", 0),
        ("libx264", "yuv420p", 90),
        ("libx264", "yuv420p10le", 0),
        ("ffv1", "yuv444p", 0),
    ],
)
def test_decoding_gives_every_frame_upright_and_in_order(backend, codec, layout, turn, tmp_path):
    rng, path = np.random.default_rng(0), tmp_path / "clip.mp4"
    with av.open(path, "w") as container:
        stream = container.add_stream(codec, 10, width=416, height=240, pix_fmt=layout)
        stream.set_display_rotation(turn)
        for _ in range(6):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(smooth(rng, 240, 416), "bgr24")))
        container.mux(stream.encode())
    source = parse_source(str(path))
    frames = list(backend.decode(source))
    assert [frame.offset_s for frame in frames] == pytest.approx(np.arange(6) / 10)
    for frame, plain in zip(frames, video.decode(source), strict=True):
        assert frame.image().shape[:2] == ((416, 240) if turn else (240, 416))
        assert cv2.absdiff(backend.pixels(frame.image()), plain.image()).mean() < 2
        assert cv2.absdiff(frame.thumbnail(), plain.thumbnail()).mean() < 1


def test_a_file_that_is_not_video_is_a_video_error(backend, tmp_path):
    (path := tmp_path / "clip.mp4").write_text("not a video")
    with pytest.raises(VideoError, match=r"clip\.mp4"):
        list(backend.decode(parse_source(str(path))))


def test_the_encoder_finds_and_tells_apart_two_people(name):
    encoder, vectors = encoder_named(name), []
    for person, centre in [("Grace Hopper", (262, 217)), ("Eileen Collins", (224, 120))]:
        for zoom in (1, 2.5):
            image = cv2.resize(read_photo(portrait(person)).pixels, None, fx=zoom, fy=zoom)
            faces = encoder.detector.in_photo(image)
            face = faces[[faces.score.argmax()]]
            np.testing.assert_allclose(face.centre_xy[0] / zoom, centre, atol=15)
            crops = encoder.crops([image], face.points_xy)
            vectors.append(encoder.templates(crops, encoder.embed(crops))[0])
    assert cosines(vectors[::2], vectors[1::2]).min() > 0.95
    assert cosines(vectors[:2], vectors[2:]).max() < 0.3
