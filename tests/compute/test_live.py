"""Holding a main stream's packets while its sub-stream shows that nothing moves."""

import av
import numpy as np
import pytest

from watchlist.compute.cpu import live
from watchlist.compute.cpu.feeds.feed import Feed
from watchlist.compute.source import Demand

FPS = 10


def encoded(key_frames_s, seconds=40):
    encoder = av.CodecContext.create("libx264", "w")
    encoder.width, encoder.height, encoder.pix_fmt, encoder.framerate = 64, 48, "yuv420p", FPS
    interval = f"keyint={key_frames_s * FPS}:scenecut=0"
    encoder.options = {"preset": "veryfast", "threads": "1", "x264-params": interval}
    texture, packets = np.random.default_rng(0).integers(0, 255, (48, 64, 3), np.uint8), []
    for number in range(seconds * FPS):
        frame = av.VideoFrame.from_ndarray(np.roll(texture, number, axis=1))
        frame.pts = number
        packets += encoder.encode(frame)
    return packets + encoder.encode(None)


def play(packets, moves=lambda now: False, vouches=lambda now: True):
    """Each frame that is decoded, by its time, and the most bytes that were held."""
    demand, frames, most = Demand(), {}, 0
    gate = live.PacketHold(Feed(av.CodecContext.create("h264", "r"), iter(())), demand)
    for number, packet in enumerate(packets):
        now = number / FPS
        if vouches(now):
            demand.vouch(now)
        if moves(now):
            demand.wake(now)
        frames |= {f.pts / FPS: f.to_ndarray() for _, f in gate.admit(packet, now, now)}
        most = max(most, gate.held_bytes)
    return frames, most


def tenths(start, end):
    return [number / FPS for number in range(round(start * FPS), round(end * FPS))]


def test_at_rest_only_a_key_frame_now_and_then_is_decoded():
    assert list(play(encoded(2))[0]) == [0, 6, 14, 22, 30]


@pytest.mark.parametrize("key_frames_s", [1, 4, 30])
@pytest.mark.parametrize("noticed_s", [20.1, 23.7])
def test_waking_gives_the_two_seconds_before_it_exactly_and_then_rest_returns(
    key_frames_s, noticed_s
):
    packets = encoded(key_frames_s)
    whole, _ = play(packets, vouches=lambda _: False)
    frames, _ = play(packets, moves=lambda now: noticed_s <= now < noticed_s + 1)
    assert set(tenths(noticed_s - 2, noticed_s + 2)) <= frames.keys()
    assert all(np.array_equal(frame, whole[time]) for time, frame in frames.items())
    assert max(np.diff(sorted(frames))) < live.LONGEST_REST_S
    assert 39 not in frames


def test_nothing_is_lost_when_the_sub_stream_falls_silent():
    frames, _ = play(encoded(2), vouches=lambda now: now < 20)
    assert set(tenths(20, 39)) <= frames.keys()


def test_what_is_held_is_bounded(monkeypatch):
    packets = encoded(30)
    limit = play(packets)[1] // 3
    monkeypatch.setattr(live, "_MOST_HELD_BYTES", limit)
    assert 0 < play(packets)[1] <= limit
