from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from parsing.layout.figures import is_number
from parsing.values.convention import ENGLISH, GERMAN, infer_convention
from parsing.values.currencies import currency_in, main_currency
from parsing.values.numbers import (
    as_text,
    find_numbers,
    locate_number,
    parse_number,
    read_in_any_language,
    read_number,
)
from parsing.values.units import Unit, unit_of

quick = settings(derandomize=True, max_examples=150, deadline=None, database=None)
MARKS = [(".", ","), (",", "."), ("'", "."), ("’", "."), ("\u202f", ","), ("", ","), ("", ".")]
NEGATIVES = ["-{}", "−{}", "{}-", "({})", "-€{}", "€ -{}", "{} CR"]


def printed(value, group, decimal):
    return f"{value:,.2f}".translate({ord(","): group, ord("."): decimal})


@quick
@given(
    st.decimals(min_value="0.01", max_value="999999999", places=2),
    st.sampled_from(MARKS),
    st.sampled_from(["{}", "{} €", "CHF {}", "${}", *NEGATIVES]),
    st.sampled_from([ENGLISH, GERMAN]),
)
def test_an_amount_with_cents_reads_the_same_under_any_convention(value, marks, form, convention):
    text = form.format(printed(value, *marks))
    expected = -value if form in NEGATIVES else value
    assert parse_number(text, convention) == expected
    line = f"| Kabel | {text} | x |"
    (found,) = find_numbers(line, convention)
    assert found.value == expected
    assert parse_number(line[found.start : found.end], convention) == expected


@quick
@given(st.text("0123456789.,'-() €%\n", max_size=30))
def test_found_numbers_lie_in_the_text_in_order(text):
    ends = [found.end for found in find_numbers(text, GERMAN)]
    assert ends == sorted(ends)
    assert all(0 < end <= len(text) for end in ends)


@pytest.mark.parametrize(
    ("text", "german", "english"),
    [
        ("1.200", "1200", "1.200"),
        ("1,200", "1.200", "1200"),
        ("0,125", "0.125", "0.125"),
        ("1.200.000", "1200000", "1200000"),
        ("1 200,50", "1200.50", "1200.50"),
        ("12,-", "12.00", "12.00"),
        ("1'200.–", "1200.00", "1200.00"),
        ("1,23,456.00", "123456.00", "123456.00"),
        ("3 Stk.", "3", "3"),
        ("-0,00", "0.00", "0.00"),
    ],
)
def test_the_convention_settles_only_what_a_number_leaves_open(text, german, english):
    assert [as_text(parse_number(text, convention)) for convention in (GERMAN, ENGLISH)] == [german, english]


@pytest.mark.parametrize("text", ["", "26.10.2022", "A-12", "1.2.3", "3 x 4", "9" * 40, "n/a"])
def test_dates_codes_and_words_are_no_numbers(text):
    assert parse_number(text, GERMAN) is None


def test_a_hyphen_between_numbers_is_no_minus():
    assert [found.value for found in find_numbers("RE-2025-17, 10,00-12,00", GERMAN)] == [2025, 17, 10, 12]


WRITTEN = [
    ("(500)", "-500", None),
    ("(4,200.5)", "-4200.5", None),
    ("(45.1)", "-45.1", None),
    ("500-", "-500", None),
    ("45,1-", "-45.1", None),
    ("45,1− €", "-45.1", "EUR"),
    ("(5.2%)", "-5.2", None),
    ("$(500)", "-500", "USD"),
    ("1,5 Mio. €", "1500000", "EUR"),
    ("1,5\u00a0Mio.\u00a0€", "1500000", "EUR"),
    ("EUR 2,25 Mrd.", "2250000000", "EUR"),
    ("3 Millionen Euro", "3000000", "EUR"),
    ("250 Tsd.", "250000", None),
    ("80 T€", "80000", "EUR"),
    ("12 TEUR", "12000", "EUR"),
    ("12 kCHF", "12000", "CHF"),
    ("TEUR 12", "12000", "EUR"),
    ("TEUR -12", "-12000", "EUR"),
    ("-12 TEUR", "-12000", "EUR"),
    ("12- TEUR", "-12000", "EUR"),
    ("(12 TEUR)", "-12000", "EUR"),
    ("$250k", "250000", "USD"),
    ("-$1.5M", "-1500000", "USD"),
    ("($1.5M)", "-1500000", "USD"),
    ("$(1.5) million", "-1500000", "USD"),
    ("$1.2 B", "1200000000", "USD"),
    ("EUR 5 m", "5000000", "EUR"),
    ("12 TCAD", "12000", "CAD"),
    ("£2bn", "2000000000", "GBP"),
    ("5m EUR", "5000000", "EUR"),
    ("Fr.5", "5", "CHF"),
]


@pytest.mark.parametrize(("text", "value", "currency"), WRITTEN)
def test_sign_scale_and_currency_are_the_same_for_every_reader(text, value, currency):
    (in_row,) = find_numbers(f"| Halle | {text} | x |")
    for found in (read_number(text), read_in_any_language(text), in_row):
        assert (as_text(found.value), found.currency) == (value, currency)
    assert locate_number(f"| Halle | {text} |", Decimal(value))
    assert is_number(text.replace("\u00a0", " ").replace("Fr.", "Fr. "))


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("(1) Die Frist beträgt dreißig (30) Tage.", [1, 30]),
        ("für 5- bis 10-jährige Verträge", [5, 10]),
        ("five hundred dollars ($500) a month", [500]),
        ("Der Umsatz (1,5 Mio. €) stieg", [1500000]),
        ("Kabel 2m € 5,00", [2, 5]),
        ("Monitor 4K, 5 m, 3 Bio Äpfel, 2 T-Shirts, 7 kg", [4, 5, 3, 2, 7]),
        ("3 mİo, 2 thouſand, 4 MN", [3, 2, 4]),
        ("MILK $4.99 B", [Decimal("4.99")]),
        ("MwSt. (19,00 %) 3,80", [19, Decimal("3.8")]),
    ],
)
def test_brackets_hyphens_and_letters_in_a_sentence_change_no_number(text, values):
    assert [found.value for found in find_numbers(text, GERMAN)] == values


def test_a_known_value_is_located_whether_or_not_a_space_groups_it():
    text = "2 100,00 und 1 200,00"
    places = [locate_number(text, Decimal(value), GERMAN)[0] for value in (100, 1200)]
    assert [text[place.start : place.end] for place in places] == ["100,00", "1 200,00"]


@pytest.mark.parametrize(
    ("text", "decimal", "day_first", "currency"),
    [
        ("Rechnung für die Lieferung, Summe 1.200,00 €", ",", True, "EUR"),
        ("Rechnung für die Beratung, Total CHF 1'200.50", ".", True, "CHF"),
        ("Invoice for the goods, Denver, CO 80202, total $1,200.00", ".", False, "USD"),
        ("Invoice for the goods, total £1,200.00", ".", True, "GBP"),
        ("Tax invoice for the goods, GST included, amounts in AUD, total $12.00", ".", True, "AUD"),
        ("Invoice of 03/04/2025, due 04/30/2025, total 12,50 EUR", ",", False, "EUR"),
    ],
)
def test_a_document_shows_its_own_convention(text, decimal, day_first, currency):
    convention = infer_convention(text)
    assert (convention.decimal, convention.day_first, convention.currency) == (decimal, day_first, currency)


@pytest.mark.parametrize(
    ("text", "currency"),
    [
        ("CAD Lizenz 1 1.000,00\nEuro Palette 2 30,00", None),
        ("Die Miete beträgt 900 Euro monatlich.", "EUR"),
        ("The fee is 500 CAD monthly, or $6,000 a year.", "CAD"),
        ("Die Haftung ist auf 1,5 Mio. EUR begrenzt.", "EUR"),
        ("Alle Beträge in TCHF", "CHF"),
        ("Ticket 80.00 USD\nTaxi 20.00 USD\nTotal 92.00 EUR", "EUR"),
        ("Ticket 80.00 USD\nTaxi 20.00 CHF", None),
        ("TOTAL (RM): 9.00", "MYR"),
    ],
)
def test_a_documents_currency_is_that_of_its_totals_labels_or_amounts(text, currency):
    assert main_currency(text) == currency


@pytest.mark.parametrize(
    ("label", "currency", "power"),
    [
        ("Umsatz T€", "EUR", 3),
        ("£'000", "GBP", 3),
        ("Revenue (in thousands)", None, 3),
        ("Sales (000s)", None, 3),
        ("Preis €/m", "EUR", 0),
        ("Preis je Tsd.", None, 0),
        ("Konto (1000)", None, 0),
        ("Länge in m", None, 0),
        ("Million Dollar Club", None, 0),
    ],
)
def test_a_header_names_a_scale_only_where_it_means_one(label, currency, power):
    assert unit_of(label) == Unit(currency, power)


def test_a_currency_is_no_part_of_a_word():
    assert main_currency("Die Europäische FIRMA") is None
    assert currency_in("$5", usual="CAD") == "CAD"
