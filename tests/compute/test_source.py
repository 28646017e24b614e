from urllib.parse import unquote, urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st

from watchlist.compute.source import Source, parse_source
from watchlist.errors import VideoError


@given(st.text(min_size=1))
def test_any_configured_password_reaches_the_camera_whole(password):
    source = parse_source("rtsp://cam:554/main", ("viewer", password))
    url = urlsplit(source.location)
    assert (unquote(url.password), url.hostname, source.name) == (password, "cam", "cam:554")


@given(st.text("ab#/?@: &=\n", min_size=1))
def test_a_password_typed_raw_into_a_url_is_never_shown(password):
    source = parse_source(f"rtsp://viewer:{password}@cam/main")
    assert unquote(urlsplit(source.location).password) == password
    assert repr(source) == repr(Source("cam", "stream", ""))


@pytest.mark.parametrize(
    "url",
    [
        "http://cam/video?user=a&pwd=hush",
        "http://cam?pwd=hush",
        "rtsp://cam/video/user=a_password=hush_channel=1",
        "rtsp://cam/admin/hush/1",
        "rtsps://cam/hush",
        " http://cam/a?pwd=hush\n",
    ],
)
def test_a_password_in_the_path_or_query_is_not_in_the_name(url):
    assert parse_source(url).name == "cam"
    assert parse_source(url).location == url.strip()


@pytest.mark.parametrize(
    "text",
    [
        "rtsp:/a:hush@cam/x",
        "http:/cam/a?pwd=hush",
        "http//cam/admin/hush",
        "http:cam?pwd=hush",
        "http:\\\\cam\\hush",
        "cam/admin/hush",
        "a:hush@cam",
        "'rtsp://cam/hush'",
        "ftp://a:hush@cam/x",
        "rtsp://a:12/hush@cam",
        "rtsp://cam:554?pwd=a@hush",
        "rtsp://a:hush@",
        "rtsp://a:hush/cam",
        "rtsp://cam&pwd=hush",
        "rtsp:///cam/hush",
        "rtsp://a:hush@cam:99999",
        "rtsp://a:hush\udce9@cam",
        "cam?pwd=hush" + "x" * 5000,
    ],
    ids=lambda text: ascii(text[:30]),
)
def test_mistyped_urls_are_refused_without_their_password(text):
    with pytest.raises(VideoError) as caught:
        parse_source(text)
    assert "hush" not in str(caught.value)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(VideoError, match=f"^{tmp_path}/door 1.mp4: no such video file or camera$"):
        parse_source(f"{tmp_path}/door 1.mp4")
