import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from watchlist.text import cell, clean_label, folded, one_in, printable, unaccented


@given(st.text(st.characters(exclude_categories=[])))
def test_printable_text_is_one_line_without_controls(text):
    shown = printable(text)
    assert len(f"{shown}x".splitlines()) == 1
    assert not any(unicodedata.category(character) in ("Cc", "Cs") for character in shown)


def test_names_compare_whatever_their_case_form_or_spacing():
    assert folded(unicodedata.normalize("NFD", " JOSÉ   Straße")) == folded("josé strasse")


@pytest.mark.parametrize("text", [" ", "a\x1b[2J", "a\u202eb", "caf\udce9", "x" * 201])
def test_unsafe_labels_are_refused(text):
    with pytest.raises(ValueError, match=r"empty|control|longer"):
        clean_label(text)


def test_formulas_stay_text_in_a_spreadsheet():
    assert [cell(v) for v in ("=1+1", " @x", "-a", "a=", "", -1)] == [
        "'=1+1",
        "' @x",
        "'-a",
        "a=",
        "",
        -1,
    ]


def test_odds_are_given_to_one_figure():
    assert one_in(1 / 21_300) == "about 1 stranger in 20,000"
    assert one_in(1e-9) == "fewer than 1 stranger in a million"


@pytest.mark.parametrize(
    ("text", "typed"),
    [("Zoë", "zoe"), ("Søren Łukasz", "soren lukasz"), ("İLKAY", "ilkay"), ("Nguyễn", "nguyen")],
)
def test_searching_ignores_accents(text, typed):
    assert unaccented(text) == typed
