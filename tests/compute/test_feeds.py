"""Connecting to cameras of each kind, on loopback."""

import json
import os
import subprocess
import sys
import time
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
import pytest

from tests.support.parts import ffmpeg, program
from tests.support.site import until
from tests.support.webcams import PASSWORD, USER, certificate, room
from watchlist.compute.cpu.feeds.device import Mode, choose
from watchlist.compute.cpu.video import decode
from watchlist.compute.source import Demand, parse_source
from watchlist.errors import VideoError

H264 = ("-c:v", "libx264", "-preset", "ultrafast", "-g", "5", "-s", "160x120")


def take(url, count=3, login=None, demand=None, **settings):
    source = replace(parse_source(url, login), **settings)
    frames = list(islice(decode(source, demand=demand), count))
    assert len(frames) == count
    return frames


def problem(url, **options):
    try:
        take(url, **options)
    except VideoError as error:
        return str(error)
    return ""


@pytest.mark.parametrize("path", ["mjpeg", "esp32", "snapshot"])
@pytest.mark.parametrize("login", [None, "basic", "MD5", "SHA-256"])
def test_each_kind_of_http_camera_with_each_kind_of_login(parts, path, login):
    url = f"{parts.webcam(fps=50, login=login).url}/{path}?channel=1"
    for frame in take(url, login=(USER, PASSWORD)):
        assert np.abs(frame.image().astype(int) - room()).mean() < 6
    if login:
        assert problem(url, login=(USER, "wrong")).endswith("401 Unauthorized")


def test_a_snapshot_url_is_polled_no_faster_than_frames_are_wanted(parts):
    camera, started = parts.webcam(), time.monotonic()
    frames = take(f"{camera.url}/snapshot", 4, demand=Demand(0.15))
    assert camera.requests == 4
    assert time.monotonic() - started >= 0.45
    assert frames[-1].offset_s > 0.2


@pytest.mark.parametrize(
    ("path", "message"),
    [("/?pwd=hush", "a web page"), ("/hush", "404"), ("/stream?hush", "Invalid data")],
)
def test_a_url_that_gives_no_video_says_what_it_gave(parts, path, message):
    text = problem(parts.webcam(video=b"no video" * 9).url + path)
    assert message in text
    assert "hush" not in text


def test_a_certificate_is_trusted_through_a_file_or_the_system_and_a_refusal_says_why(
    parts, tmp_path, monkeypatch
):
    own, other = certificate(tmp_path), certificate(tmp_path, "DNS:other.example")
    url = f"{parts.webcam(fps=50, tls=own).url}/mjpeg"
    assert "self-signed certificate); set `ca_file`" in problem(url)
    assert "mismatch" in problem(f"{parts.webcam(tls=other).url}/mjpeg", ca_file=other[0])
    assert "holds no certificate" in problem(url, ca_file=own[1])
    assert not problem(url, ca_file=own[0])
    monkeypatch.setenv("SSL_CERT_FILE", str(own[0]))
    assert not problem(url)


@pytest.mark.parts
def test_endless_video_over_http_takes_one_connection_and_a_sha_256_digest(parts, clip, tmp_path):
    ffmpeg("-i", clip, *H264, tmp_path / "door.ts")
    camera = parts.webcam(login="SHA-256", video=(tmp_path / "door.ts").read_bytes())
    assert take(f"{camera.url}/stream", 30, (USER, PASSWORD))[-1].offset_s == pytest.approx(2.9)
    assert camera.requests == 1


@pytest.mark.parts
def test_rtsps_trusts_the_same_certificates(parts, clip, tmp_path, monkeypatch):
    own = certificate(tmp_path)
    server = parts.rtsp_server(tls=own)
    parts.publish(clip, f"{server.url}/door", options=H264)
    url = f"{server.secure_url}/door"
    until(lambda: not problem(url, ca_file=own[0]))
    assert "self-signed certificate); set `ca_file`" in problem(url)
    assert "mismatch" in problem(url.replace("127.0.0.1", "localhost"), ca_file=own[0])
    monkeypatch.setenv("SSL_CERT_FILE", str(own[0]))
    assert not problem(url)


@pytest.mark.parts
def test_a_camera_that_has_only_udp_is_read_unless_tcp_is_demanded(parts, clip):
    url = f"{parts.rtsp_server(transport='udp').url}/door"
    parts.publish(clip, url, options=H264, transport="udp")
    until(lambda: not problem(url))
    assert problem(url, transport="tcp")


def test_a_local_cameras_default_is_its_largest_size_up_to_1080p_and_compressed():
    sizes = [(640, 480), (1920, 1080), (2048, 1536)]
    modes = [Mode(size, format) for format in ("mjpeg", "yuyv422") for size in sizes]
    assert choose(modes, None) == ((1920, 1080), "mjpeg")
    assert choose(modes, (2048, 1536)).size == (2048, 1536)
    with pytest.raises(VideoError, match="it has 640x480, 1920x1080, 2048x1536"):
        choose(modes, (800, 600))


_READ_DEVICE = """
import json, sys
from watchlist.compute.cpu.video import decode
from watchlist.compute.source import Source
frames, size = [], tuple(json.loads(sys.argv[1])) or None
try:
    frames.extend(decode(Source("usb", "device", "/dev/zero", size=size)))
except Exception as error:
    print(json.dumps([[frame.image().shape[:2] for frame in frames], str(error)]))
"""


@pytest.mark.parts
@pytest.mark.parametrize(
    ("script", "size", "shapes", "message"),
    [
        ("...b...u", [], [[720, 1280]] * 6, "No such device"),
        ("....s", [320, 240], [[240, 320]] * 4, "silent"),
    ],
)
def test_a_usb_camera_outlives_a_bad_buffer_and_its_frames_outlive_it(
    tmp_path, script, size, shapes, message
):
    source, library = Path(__file__).with_name("fake_v4l2.c"), tmp_path / "fake_v4l2.so"
    subprocess.run([program("cc"), "-shared", "-fPIC", "-o", library, source], check=True)
    env = os.environ | {"LD_PRELOAD": str(library), "FAKE_CAMERA": script}
    command = [sys.executable, "-c", _READ_DEVICE, json.dumps(size)]
    read, error = json.loads(subprocess.check_output(command, env=env, timeout=120))
    assert message in error
    assert read == shapes
