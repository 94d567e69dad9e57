from decimal import Decimal

import pytest
from django.utils import translation

from extraction.document.amounts import shortfall
from extraction.document.cells import Source
from extraction.notes import word_note
from extraction.records import Note
from extraction.rules.items import find_line_items
from tests.extraction.rules.documents import document, invoice

LINES = [Decimal(600), Decimal(600), Decimal(15)]


@pytest.mark.parametrize(
    "sums",
    [
        "Zwischensumme\t1.215,00\nRabatt\t15,00\nGesamt\t1.200,00",
        "abzgl. 10 % Rabatt\t121,50\nVersandkosten\t4,90\nNetto\t1.098,40",
        "MwSt. 19 %\t228,00\nMwSt. 7 %\t1,05\nGesamtbetrag\t1.444,05",
        "MWST 8.1 %\t98.42\nRundung\t-0.02\nTotal CHF\t1'313.40",
        "Summe\t1.215,01",
        "Summe\t-1.215,00",
    ],
)
def test_lines_agree_through_discounts_charges_tax_and_rounding_but_not_with_one_missing(sums):
    assert check_totals(invoice(sums), LINES) is None
    assert check_totals(invoice(sums), LINES[1:]) is not None


def check_totals(doc, amounts):
    items = find_line_items(Source(doc))
    return shortfall(amounts, items.amounts, items.end)


def test_a_subtotal_of_the_first_page_does_not_hide_the_second():
    header = "Artikel;Menge;Betrag"
    doc = document(
        [header, "Tisch;1;90,00"], "Zwischensumme\t90,00", "\f", [header, "Stuhl;1;30,00"], "Summe\t120,00"
    )
    assert check_totals(doc, [Decimal(90)]).value == 120


def test_without_a_printed_total_nothing_is_said():
    assert check_totals(invoice("Vielen Dank."), LINES[1:]) is None


def test_a_note_is_worded_in_the_users_language_and_an_unknown_code_still_says_something():
    with translation.override("de"):
        words = word_note(Note(code="totals_differ", params={"sum": "615", "printed": "1215.00"}))
    assert words.startswith("Die Positionen ergeben 615, das Dokument nennt aber 1.215,00.")
    assert word_note(Note(code="no_longer_used", params={"page": "3"})) == "no longer used 3"
