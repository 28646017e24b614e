from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from watchlist.compute.clock import Backlog, LiveOffsets, Offsets, Sampler


@given(st.lists(st.none() | st.integers(-1000, 1000).map(lambda n: n / 10), min_size=1))
def test_offsets_start_at_zero_and_always_increase(timestamps):
    offsets = list(map(Offsets(0.04).next, timestamps))
    assert offsets[0] == 0
    assert all(a < b for a, b in pairwise(offsets))


def play(decode_s, clock_speed=1.0):
    """Ten minutes at 25 frames a second. Returns the worst delay, and the share skipped."""
    backlog, now, worst, skipped = Backlog(), 0.0, 0.0, 0
    for frame in range(15_000):
        now = max(now, frame / 25)
        if backlog.skips(now, frame / 25 * clock_speed, key_frame=frame % 50 == 0):
            skipped += 1
        else:
            now += decode_s
            worst = max(worst, now - frame / 25)
    return worst, skipped / 15_000


def test_nothing_is_skipped_while_decoding_keeps_up_and_the_clock_drifts():
    assert play(0.01, clock_speed=0.9995)[1] == 0


def test_delay_stays_bounded_when_decoding_is_three_times_too_slow():
    assert play(0.12)[0] < 4


def test_a_camera_whose_timestamps_run_slow_keeps_nearly_all_its_frames():
    assert play(0.01, clock_speed=0.4)[1] < 0.04


@given(st.sampled_from([10, 15, 25, 29.97, 60]), st.integers(0, 12), st.randoms())
def test_sampling_keeps_its_rate_despite_jitter(source_fps, fps, random):
    sampler, count = Sampler(fps), round(20 * source_fps)
    offsets = [0] + [n / source_fps + random.uniform(-0.004, 0.004) for n in range(1, count)]
    assert abs(sum(map(sampler.takes, offsets)) - min(20 * fps or count, count)) <= 1


CLOCKS = {
    "in milliseconds": lambda t: t / 90,
    "slow": lambda t: t / 3,
    "fast": lambda t: t * 10,
    "jumping ahead": lambda t: t + 30 * (t // 2),
    "starting again": lambda t: t % 3,
    "stopped": lambda t: 7,
    "missing": lambda t: None,
}


@pytest.mark.parametrize("clock", CLOCKS)
def test_a_streams_offsets_keep_real_time_whatever_its_clock_does(clock):
    offsets, sampler = LiveOffsets(0.04), Sampler(10)
    found = [offsets.next(CLOCKS[clock](frame / 25), frame / 25) for frame in range(1500)]
    assert found[-1] - found[100] == pytest.approx(56, abs=0.2)
    assert sum(map(sampler.takes, found[100:])) == pytest.approx(560, abs=2)


@pytest.mark.parametrize("clock", ["in milliseconds", "jumping ahead", "starting again", "stopped"])
def test_wrong_timestamps_are_not_taken_for_a_backlog(clock):
    backlog = Backlog()
    assert not any(backlog.skips(n / 25, CLOCKS[clock](n / 25), n % 50 == 0) for n in range(1500))


def test_true_timestamps_are_kept_through_bursts_and_a_stall():
    times, offsets = [frame / 25 for frame in range(500)], LiveOffsets(0.04)
    found = [offsets.next(t + 99, 13 if 9 < t < 13 else (t // 0.3 + 1) * 0.3) for t in times]
    assert found == pytest.approx(times)


@given(st.lists(st.tuples(st.none() | st.floats(-1e6, 1e6), st.floats(0, 1e4)), min_size=1))
def test_a_streams_offsets_always_increase(frames):
    offsets = LiveOffsets(0.04)
    assert all(a < b for a, b in pairwise([offsets.next(*frame) for frame in frames]))
