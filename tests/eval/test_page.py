import pytest
from markupsafe import Markup

from watchlist.errors import DataError
from watchlist.eval.page import Page

TYPED = '<b class="x">Ó & \udcff</b>'


def test_text_stays_text_in_every_part(tmp_path):
    page = Page(TYPED)
    page.section(TYPED, TYPED)
    page.terms({TYPED: TYPED})
    page.table([TYPED], [[TYPED]])
    page.image(b"", "image/png", TYPED)
    page.fragment(TYPED)
    page.fragment(Markup("<hr>"))
    page.save(tmp_path / "page.html")
    html = (tmp_path / "page.html").read_text()
    assert html.count("&lt;b class=&#34;x&#34;&gt;Ó &amp; \\udcff") == 10
    assert "<b " not in html
    assert "<hr>" in html


def test_a_report_replaces_an_earlier_one_but_never_a_recording(tmp_path):
    (recording := tmp_path / "door.mp4").write_bytes(b"video")
    with pytest.raises(DataError, match="no HTML file"):
        Page("Trial").save(recording)
    for title in ("First", "Second"):
        Page(title).save(tmp_path / "page")
    assert recording.read_bytes() == b"video"
    assert "Second" in (tmp_path / "page").read_text()
