"""A daemon on cameras as sites really have them."""

import signal
import time
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import cv2
import numpy as np
import pytest

from tests.support.parts import ffmpeg
from tests.support.site import until
from tests.support.webcams import noisy, room
from watchlist.compute.cpu.video import decode
from watchlist.compute.source import parse_source
from watchlist.store import daemons

pytestmark = pytest.mark.parts
ROOM = room()
H264 = ("-c:v", "libx264", "-preset", "ultrafast", "-g", 10, "-pix_fmt", "yuv420p")


@pytest.fixture(scope="module")
def visitor(clip):
    """Grace Hopper, in a picture of the room's size."""
    picture = next(f for f in decode(parse_source(str(clip))) if f.offset_s > 5).image()
    height, width = picture.shape[:2]
    return cv2.resize(picture[:, (width - height) // 2 :][:, :height], (240, 240))


def entered(visitor):
    picture = ROOM.copy()
    picture[:, 40:280] = visitor
    return picture


def states(store):
    return {camera.name: camera.state for camera in daemons.cameras(store)}


def test_each_blind_camera_is_reported_within_40_seconds_and_no_healthy_one(site, parts, tmp_path):
    struck = [float("inf")]

    def failing(blind):
        return parts.webcam(lambda: blind() if time.time() > struck[0] else noisy(ROOM), fps=4).url

    def clock_over_a_frozen_picture():
        return cv2.putText(
            ROOM.copy(), time.ctime(), (5, 15), cv2.FONT_HERSHEY_PLAIN, 1, (255,) * 3
        )

    def black_for_four_seconds():
        return None if time.time() % 4 < 0.3 else np.zeros_like(ROOM)

    def undecodable():
        return b"\xff\xd8\xff\xdb\x00\x04no\xff\xd9"

    cv2.imwrite(tmp_path / "room.png", ROOM)
    stamped = "format=yuv420p,loop=-1:1,drawtext=text='%{pts\\:gmtime}':fontcolor=white"
    ffmpeg(
        "-r", 5, "-i", tmp_path / "room.png", "-vf", stamped, "-t", 120, *H264, tmp_path / "f.mp4"
    )
    server, healthy = parts.rtsp_server(), parts.webcam(fps=4).url
    parts.publish(tmp_path / "f.mp4", f"{server.url}/frozen")
    urls = {
        "healthy": f"{healthy}/mjpeg",
        "polled": f"{healthy}/snapshot",
        "undecodable": f"{failing(undecodable)}/mjpeg",
        "frozen": f"{failing(clock_over_a_frozen_picture)}/mjpeg",
        "black": f"{failing(black_for_four_seconds)}/mjpeg",
        "stalled": f"{failing(lambda: time.sleep(99))}/mjpeg",
    }
    cameras = [{"name": name, "url": url} for name, url in urls.items()]
    resting = {"resting": "healthy", "resting, frozen": "frozen", "resting, black": "black"}
    cameras += [
        {"name": n, "url": urls[u], "motion_url": urls["healthy"]} for n, u in resting.items()
    ]
    site.configure(fps=4, cameras=[*cameras, {"name": "h264", "url": f"{server.url}/frozen"}])
    store, daemon = site.store(), site.start()
    until(lambda: all(daemon.state_is("ok", camera=camera["name"]) for camera in cameras))
    struck[0], good = time.time(), {"healthy", "polled", "resting"}
    until(lambda: daemon.log().count(" is frozen") == 3, 60)
    until(lambda: {name for name, state in states(store).items() if state == "ok"} == good)
    blind = [camera for camera in daemons.cameras(store) if camera.name not in good]
    assert all(c.since - struck[0] < 40 for c in blind if "black" not in c.name), blind
    after = daemon.log().partition("camera black is blank")[2]
    assert "camera black is" in after
    assert "camera black is ok" not in after
    assert [daemon.log().count(f"camera {name} is") for name in good] == [1, 1, 1]
    assert "7 of 10 NOT watched" in site("status", status=1).stdout


def test_wrong_timestamps_lose_no_frames_and_repeat_no_alarm(site, parts, grace, visitor, tmp_path):
    site.add("Grace", grace)
    cv2.imwrite(tmp_path / "there.png", entered(visitor))
    alive = ("-vf", "format=yuv420p,loop=-1:1,noise=c0s=5:c0f=t", "-t", 60, "-crf", 30)
    ffmpeg("-r", 5, "-i", tmp_path / "there.png", *alive, *H264, tmp_path / "there.mp4")
    server, clocks = parts.rtsp_server(), {"ms": "TS/90", "jumps": "TS+floor(N/10)*30/TB"}
    for name, clock in clocks.items():
        options = ("-c", "copy", "-bsf:v", f"setts=ts={clock}")
        parts.publish(tmp_path / "there.mp4", f"{server.url}/{name}", options=options)
    site.configure(cameras=[{"name": name, "url": f"{server.url}/{name}"} for name in clocks])
    daemon = site.start()
    for name in clocks:
        until(lambda name=name: daemon.metric("frames_total", camera=name, fate="analysed") > 50)
    assert sorted(alarm["camera"] for alarm in daemon.alarms()) == sorted(clocks)


def test_one_alarm_through_a_second_run_and_a_reload_and_then_the_second_takes_over(
    site, parts, grace, visitor
):
    site.add("Grace", grace)
    camera = parts.webcam(lambda: noisy(entered(visitor)))
    site.configure(cameras=[{"name": "door", "url": f"{camera.url}/mjpeg"}], fps=5)
    first = site.start()
    until(first.alarms)
    second = site.start()
    until(lambda: second.state_is("standby"))
    site.configure(fps=3)
    first.process.send_signal(signal.SIGHUP)
    until(lambda: "reloaded" in first.log())
    frames = first.metric("frames_total")
    until(lambda: first.metric("frames_total") > frames + 6)
    assert (len(first.alarms()), second.alarms()) == (1, [])
    assert "all in order" in site("status").stdout

    first.process.kill()
    first.process.wait()
    until(second.alarms)
    second.process.kill()
    second.process.wait()
    assert "door is unwatched" in site("status", status=1).stdout
    site("cameras", "retire", "door")
    assert site.json("status")[0]["cameras"] == site.json("cameras", "list") == []


def test_a_glimpse_that_the_sub_stream_shows_late_is_found_and_its_failure_blinds_nothing(
    site, parts, grace, visitor
):
    site.add("Grace", grace)
    glimpse = [float("inf")]

    def scene(late_s):
        there = 0 < time.time() - late_s - glimpse[0] < 0.6
        return noisy(entered(visitor) if there else ROOM)

    main, sub = parts.webcam(lambda: scene(0)), parts.webcam(lambda: scene(1)[::2, ::2])
    camera = {"name": "door", "url": f"{main.url}/mjpeg", "motion_url": f"{sub.url}/mjpeg"}
    site.configure(cameras=[camera], passage_gap_s=1)
    daemon = site.start()

    def resting():
        frames = daemon.metric("frames_total")
        time.sleep(1)
        return daemon.state_is("ok") and daemon.metric("frames_total") == frames

    until(resting)
    glimpse[0] = time.time()
    (alarm,) = until(daemon.alarms)
    assert datetime.fromisoformat(alarm["time"]).timestamp() - glimpse[0] < 1
    until(resting)
    sub.close()
    glimpse[0] = time.time()
    until(lambda: len(daemon.alarms()) == 2)
    until(lambda: "decoded in full" in daemon.log())
    assert daemon.state_is("ok")


def test_a_camera_on_its_side_is_not_ok_and_hours_are_the_sites_own(site, parts, visitor):
    def pacing():
        shifted = np.roll(entered(visitor), round(30 * np.sin(3 * time.time())), axis=1)
        return noisy(np.rot90(shifted).copy())

    url, zone = f"{parts.webcam(pacing).url}/mjpeg", "Pacific/Kiritimati"
    now = datetime.now(ZoneInfo(zone))
    hours = f"{now:%H:%M}-{now + timedelta(hours=1):%H:%M}"
    cameras = [
        {"name": "askew", "url": url},
        {"name": "mended", "url": url, "rotate": 90, "hours": [hours]},
        {"name": "closed", "url": url, "hours": ["-".join(reversed(hours.split("-")))]},
    ]
    site.configure(cameras=cameras, timezone=zone, fps=4)
    store, daemon = site.store(), site.start()
    until(lambda: states(store) == {"askew": "turned", "mended": "ok", "closed": "off-hours"})
    assert "set `rotate: 90`" in daemon.log()
