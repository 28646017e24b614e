from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from watchlist.compute.clock import Backlog, Offsets, Sampler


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
