from datetime import date
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tables.results.labels import value_text
from tables.results.locales import formats_of
from tables.results.typed_input import entered_cell, entered_date, entered_number
from tenants.errors import Refusal
from tests.tables.results.tables import AMOUNT, ENGLISH, GERMAN, money, printed

LOCALES = st.sampled_from(["de", "de-CH", "de-AT", "en", "en-GB", "en-CA", "fr", "nl", "sv", "ja"]).map(
    formats_of
)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(LOCALES, st.decimals(-(10**12), 10**12, places=3), st.dates(date(1900, 1, 1), date(2199, 1, 1)))
def test_what_a_locale_shows_can_be_typed_back(formats, number, day):
    assert entered_number(formats.number(number), formats) == number
    assert entered_date(formats.date(day), formats) == day


@pytest.mark.parametrize(
    ("text", "formats", "value", "currency"),
    [
        ("1.200", GERMAN, "1200", "EUR"),
        ("1.200", ENGLISH, "1.200", "EUR"),
        (" -1 200,5 CHF", GERMAN, "-1200.5", "CHF"),
        ("(500)", GERMAN, "-500", "EUR"),
        ("45,1-", GERMAN, "-45.1", "EUR"),
        ("1,5 Mio. KES", GERMAN, "1500000", "KES"),
        ("12 TCHF", GERMAN, "12000", "CHF"),
        ("TRY 5", GERMAN, "5", "TRY"),
        ("$.50", ENGLISH, "0.50", "USD"),
    ],
)
def test_a_number_is_read_by_the_users_locale(text, formats, value, currency):
    cell = entered_cell(text, AMOUNT, formats, currency="EUR")
    assert (cell.value, cell.currency, cell.verified) == (value, currency, False)


@pytest.mark.parametrize(
    "text", ["1.5", "12.50", "1,200.00", "0.500", "viel", "5 PCS", "1e9", "NaN", "-", "9" * 30]
)
def test_a_doubtful_number_is_refused_with_an_example(text):
    with pytest.raises(Refusal, match=r"not a number. Write it like 1\.234,56"):
        entered_number(text, GERMAN)


@pytest.mark.parametrize("text", ["31.02.2025", "2025", "ab 01.03.2025"])
def test_a_doubtful_date_is_refused_with_an_example(text):
    with pytest.raises(Refusal, match=r"not a date. Write it like 31\.12\.2025"):
        entered_date(text, GERMAN)


def test_a_year_gets_no_separator_but_an_amount_does():
    assert value_text(printed("2025"), AMOUNT, GERMAN) == "2025"
    assert value_text(money("2025"), AMOUNT, GERMAN) == "2.025,00"
    assert GERMAN.number(Decimal("-0.00")) == "0,00"
