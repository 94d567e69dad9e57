import pytest

from extraction.document.spelling import respelled
from tests.extraction.rules.documents import ask, codes, document, rows

REQUEST = "List the date and total of every receipt"


def scanned(text, unsure="Shop"):
    doc = document(f"Corner Shop\nDate: 04/03/2025\n{text}", media_type="image/png")
    doc.doubts = [(start := doc.text.index(unsure), start + len(unsure))]
    return ask(doc, REQUEST)


@pytest.mark.parametrize(
    ("text", "unsure", "total", "basis", "warned"),
    [
        ("Total 17.20", "Shop", "17.20", "printed", False),
        ("Total 17.20", "17.20", "17.20", "printed", True),
        ("Totai 17.20", "Shop", "17.20", "printed", False),
        ("Tc u,\nCash 20.00\nChange 2.80", "Tc", "17.20", "derived", False),
        ("Tc u,\nCash 20.00\nChange 2.80", "2.80", "17.20", "derived", True),
        ("Total 17.28\nCash 20.00\nChange 2.80", "17.28", "17.20", "derived", False),
        ("Total 17.20\nCash 20.00\nChange 2.30", "2.30", "17.20", "printed", False),
        ("Subtotal 16.00\nVAT 1.22\nRounding -0.02\nTotal 17.28", "Shop", "17.20", "derived", False),
        ("Total 17.22\nRounding -0.02\n17.20", "Shop", "17.20", "printed", False),
        ("Total 17.20\nThank you $)", "$)", "17.20", "printed", False),
    ],
)
def test_a_total_is_read_worked_out_or_warned_of(text, unsure, total, basis, warned):
    reading = scanned(text, unsure)
    assert rows(reading) == [["2025-03-04", total]]
    assert list(reading.records[0].cells.values())[1].basis == basis
    assert ("hard_to_read" in codes(reading)) == warned


def test_another_word_is_not_taken_for_a_misread_label():
    assert respelled("Charge Tonal Cashier Subtotai") == "Charge Tonal Cashier subtotal"


def test_a_stray_bar_before_an_items_name_makes_no_table_row():
    text = "Corner Shop\n| Apples\n2 x 1.50 3.00\n| Pears\n1 x 2.00 2.00\nTotal 5.00"
    reading = ask(document(text), "List every line item with amount")
    assert [row[-1] for row in rows(reading)] == ["3.00", "2.00"]
