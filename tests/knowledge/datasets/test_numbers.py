"""Datasets read numbers in SQL, and must agree with `parsing.values`."""

import random
from decimal import Decimal

import duckdb
import pytest

from knowledge.datasets.loader.column_types import decide
from knowledge.datasets.loader.columns import RawColumn
from parsing.values.numbers import read_exactly
from tests.extraction.test_amounts import workbook
from tests.knowledge.datasets.test_loader import loaded
from tests.parsing.values.test_numbers import WRITTEN

BEFORE = ["", "", "", "-", "−", "+", "(", "€ ", "-$", "$(", "TEUR ", "Fr.", "ca. ", "- ", "--", "'"]
AFTER = ["", "", "", "-", ")", " €", " €)", " Mio.", " Mio. €", " TEUR", "k", "M", " %", " kg", " CR", ",-"]


def read(texts, choice=None):
    with duckdb.connect(config={"threads": 1}) as db:
        db.execute("CREATE TABLE raw AS SELECT unnest(?) AS c0", [texts])
        (reading,) = decide([RawColumn(db, 0, "a", marked=False)], {"a": choice} if choice else {})
        return [row[0] for row in db.execute(f"SELECT {reading.value} FROM raw").fetchall()]


def any_text(dice):
    digits = dice.choice(["0", "7", "12", "007", "450", "1234", ""])
    for _ in range(dice.randint(0, 2)):
        digits += dice.choice(".,.,' ’") + dice.choice(["5", "50", "000", "125"])
    return dice.choice(BEFORE) + digits + dice.choice(AFTER)


@pytest.mark.parametrize(("mark", "choice"), [(",", "number_comma"), (".", "number_point")])
@pytest.mark.parametrize("francs", [True, False])
def test_sql_and_python_read_any_text_alike(mark, choice, francs):
    dice = random.Random(14)
    texts = [any_text(dice) for _ in range(3000)] + ["1,5e-03", "1.5E+03", "1,23,456.00"]
    texts = [text for text in texts if francs or "Fr." not in text]
    expected = [found.value if (found := read_exactly(text, mark)) else None for text in texts]
    assert list(zip(texts, read(texts, choice), strict=True)) == list(zip(texts, expected, strict=True))
    assert sum(value is not None for value in expected) > 400


def test_signs_and_scales_are_read_without_a_type_being_set():
    euros = [case for case in WRITTEN if case[2] == "EUR"]
    assert read([text for text, _, _ in euros]) == [Decimal(value) for _, value, _ in euros]
    assert read(["(500)", "500-", "3"]) == [-500, -500, 3]


def test_letters_without_a_currency_are_no_scale():
    assert read(["4K", "8K"]) == ["4K", "8K"]


@pytest.mark.parametrize(
    ("formats", "amounts", "notes"),
    [
        (['0.00 "€"', "[$$-409]0.00", "[$¥-411]0"], ["20 EUR", "30 USD", "40 JPY"], ["mixed_units"]),
        (["[$$-409]0", "[$$-1009]0"], ["20 USD", "30 CAD"], ["mixed_units"]),
        (["0 [$€-407]", "0 [$KES]"], ["20 EUR", "30 KES"], ["mixed"]),
        (['0.00 "€"', "[$EUR] 0", "General"], [20, 30, 40], []),
    ],
)
def test_a_workbooks_column_is_a_number_only_if_its_cells_have_one_currency(formats, amounts, notes):
    _names, rows, found = loaded(workbook(*formats), "t.xlsx")
    assert ([row[2] for row in rows], found) == (amounts, notes)


@pytest.mark.parametrize(
    ("header", "second", "notes"),
    [("Währung", "CHF", ["currencies"]), ("Währung", "€", []), ("Kurs", "CAD", [])],
)
def test_a_column_of_several_currencies_is_pointed_out(header, second, notes):
    assert loaded(f"Text;Betrag;{header}\nBahn;2,00;EUR\nHotel;3,50;{second}\n")[2] == notes
