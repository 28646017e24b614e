import threading
from urllib.request import urlopen

from watchlist.eval.webcam import lobby_camera


def test_no_stream_outlives_the_camera():
    before = set(threading.enumerate())
    with lobby_camera() as url:
        viewer = urlopen(url)
        assert viewer.readline() == b"--frame\r\n"
    with viewer:
        started = set(threading.enumerate()) - before
        assert not [thread for thread in started if "process_request" in thread.name]
