from urllib.parse import unquote, urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st

from watchlist.compute.source import parse_source
from watchlist.errors import VideoError


@given(st.text(min_size=1))
def test_any_configured_password_reaches_the_camera_whole(password):
    source = parse_source("rtsp://cam:554/main", ("viewer", password))
    url = urlsplit(source.location)
    assert (unquote(url.password), url.hostname, source.name) == (password, "cam", "cam:554/main")


@given(st.text("ab#/?@: &=\n", min_size=1))
def test_a_password_typed_raw_into_a_url_is_never_shown(password):
    source = parse_source(f"rtsp://viewer:{password}@cam/main")
    assert unquote(urlsplit(source.location).password) == password
    assert repr(source) == "Source(name='cam/main', kind='stream')"


@pytest.mark.parametrize(
    "url", ["http://cam/video?user=a&pwd=hush", "rtsp://cam/video/user=a_password=hush_channel=1"]
)
def test_a_password_in_the_path_or_query_is_not_in_the_name(url):
    assert parse_source(url).name == "cam/video"
    assert parse_source(url).location == url


@pytest.mark.parametrize(
    "text", ["rtsp:/a:hush@cam/x", "ftp://a:hush@cam/x", "rtsp://a:12/hush@cam", "rtsp://a:hush@"]
)
def test_mistyped_urls_are_refused_without_their_password(text):
    with pytest.raises(VideoError) as caught:
        parse_source(text)
    assert "hush" not in str(caught.value)
