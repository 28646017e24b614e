from datetime import date, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from watchlist.enrol.dates import DateOrder, parse_expiry
from watchlist.errors import EntryError

NOW = datetime(2027, 1, 31, 12, 30)


def read(text, order=None):
    return str(datetime.fromtimestamp(parse_expiry(text, order, NOW)))


@pytest.mark.parametrize(
    "text",
    [
        *("2028-06-30", "2028/6/30", "30.06.2028", "30/6/2028", "6/30/2028", "6/30/28", "20280630"),
        *("30 June 2028", "Jun 30, 2028", "30-Jun-28", "Friday, June 30th, 2028", "46934"),
        *("2028-06-30 00:00:00", "2028-06-30T00:00", "6/30/2028 12:00 AM", " 30. 06. 2028 "),
    ],
)
def test_a_date_in_any_spelling_lasts_to_the_end_of_its_day(text):
    assert read(text) == "2028-06-30 23:59:59"


def test_spans_and_times():
    assert read("90d") == read("90 Days") == "2027-05-01 12:30:00"
    assert read("1mo") == "2027-02-28 12:30:00"
    assert read("2028-06-30 14:05") == "2028-06-30 14:05:00"
    assert parse_expiry("2028-06-30T14:00:00Z", now=NOW) == 1845986400


@given(st.dates(date(2028, 1, 1), date(2099, 1, 1)), st.sampled_from(DateOrder))
def test_with_its_order_given_no_date_is_ambiguous(day, order):
    text = "/".join(f"{day:%{letter}}" for letter in order)
    assert read(text, order) == f"{day} 23:59:59"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("01/02/2028", "2028-01-02 or 2028-02-01"),
        ("28-06-30", "2028-06-30 or 2030-06-28"),
        ("2020-01-01", "not in the future"),
        ("9999-01-01", "100 years"),
        *(
            (text, "cannot read")
            for text in ("6m", "permanent", "June 2028", "31.02.2028", "", "90")
        ),
        ("99999999999d", "cannot read"),
    ],
)
def test_what_is_unclear_is_refused(text, message):
    with pytest.raises(EntryError, match=message):
        read(text)
