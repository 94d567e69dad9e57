from datetime import date

import pytest
from babel.dates import format_date
from hypothesis import given, settings
from hypothesis import strategies as st

from parsing.values.convention import ENGLISH, GERMAN, Convention
from parsing.values.dates import find_dates, parse_date


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(
    st.dates(date(1975, 1, 1), date(2060, 12, 31)),
    st.sampled_from(["de_DE", "de_AT", "de_CH", "fr_FR", "fr_CH", "nl_NL", "en_GB", "en_US"]),
    st.sampled_from(["short", "medium", "long", "full"]),
)
def test_a_date_is_found_as_each_country_prints_it(day, locale, length):
    words = format_date(day, length, locale)
    text = f"Nr. 17 | {words} | 12,50"
    (found,) = find_dates(text, Convention(day_first=locale != "en_US", language=locale[:2]))
    assert found.value == day
    assert words.endswith(text[found.start : found.end])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("26.10.22", "2022-10-26"),
        ("1er août 2023", "2023-08-01"),
        ("this 23rd day of December, 2003", "2003-12-23"),
        ("March 12,1999", "1999-03-12"),
        ("05-MAR-18", "2018-03-05"),
        ("3. Maerz 2024", "2024-03-03"),
        ("12/31/2024", "2024-12-31"),
        ("20250131", "2025-01-31"),
    ],
)
def test_other_spellings_are_read(text, expected):
    assert parse_date(text, GERMAN).isoformat() == expected


@pytest.mark.parametrize(
    "text", ["31.02.2024", "© 2019", "Section 1.2.10", "192.168.10.12", "2025-0042", "May 2024"]
)
def test_what_only_looks_like_a_date_is_none(text):
    assert parse_date(text, ENGLISH) is None


def test_both_ends_of_a_period_are_found():
    assert [found.value.day for found in find_dates("01.05.14-31.05.14", GERMAN)] == [1, 31]
