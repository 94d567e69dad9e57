"""Invoices that are lists, blocks of labelled values, or tables that leave something out."""

import pytest

from extraction.rules.column_values import identify
from parsing.formats.registry import read_file
from tests.extraction.rules.documents import ask, codes, document, rows


def lines(*parts):
    return ask(document("# Invoice 7", *parts), "All line items", "Description,Quantity,Amount")


@pytest.mark.parametrize(
    "text",
    [
        "1. 2 x Laptop T14 à 100.00 EUR = 200.00 EUR\n2. 3 Std. Setup à 10.00 EUR = 30.00 EUR",
        "- Laptop T14, qty 2, $100.00 each: $200.00\n- Setup, qty 3, $10.00 each: $30.00",
        "Pos 1: Laptop T14, Menge 2, Preis 100.00, Gesamt 200.00\n"
        "Pos 2: Setup, Menge 3, Preis 10.00, Gesamt 30.00",
        "- 2 x Laptop T14: 200.00\n- 3 x Setup ........ 30.00",
        "1 Laptop T14 2 100.00 200.00\n2 Setup 3 10.00 30.00",
        "Item: Laptop T14\nQty: 2\nAmount: 200.00\n\nItem: Setup\nQty: 3\nAmount: 30.00",
        "Item: Laptop T14, Qty: 2, Amount: 200.00\nItem: Setup, Qty: 3, Amount: 30.00",
    ],
)
def test_items_without_a_table_have_clean_names(text):
    reading = lines(text, "Total: 230.00")
    assert (rows(reading), codes(reading)) == ([["Laptop T14", "2", "200.00"], ["Setup", "3", "30.00"]], [])


def test_numbered_items_need_no_total():
    assert rows(lines("Position 1: Laptop, 120.00 EUR\nPosition 2: Setup, 40.00 EUR")) == [
        ["Laptop", None, "120.00"],
        ["Setup", None, "40.00"],
    ]


@pytest.mark.parametrize(
    ("total", "amount", "basis"),
    [("Total: 17.00", "14.00", "derived"), ("Total: 10.00", "7.00", "printed"), ("Thanks", None, "empty")],
)
def test_the_total_tells_whether_a_lone_price_is_the_units_or_the_lines(total, amount, basis):
    reading = lines(["Item;Qty;Price", "Coffee;2;7.00", "Cake;1;3.00"], total)
    cells = [record.cells["Amount"] for record in reading.records]
    assert [(cell.value, cell.basis) for cell in cells] == [(amount, basis), ("3.00", "printed")]
    assert codes(reading) == ([] if amount else ["value_missing"])


def test_a_carriers_freight_is_a_line_and_no_charge_on_the_document():
    table = [
        "Description;Amount",
        "Freight;900.00",
        "Customs;80.00",
        "Delivery;20.00",
        "Discount;50.00",
        "Total;950.00",
    ]
    assert [row[0] for row in rows(lines(table))] == ["Freight", "Customs", "Delivery"]


def test_a_flat_fee_between_counted_lines_is_a_line():
    table = ["Item;Qty;Price;Amount", "Desk;2;40.00;80.00", "Handling fee;;;25.00", "Lamp;1;5.00;5.00"]
    assert [row[0] for row in rows(lines(table, "Total: 110.00"))] == ["Desk", "Handling fee", "Lamp"]


@pytest.mark.parametrize(
    ("text", "number"),
    [
        ("Rechnungsnummer: 55 1234 9876", "55 1234 9876"),
        ("Invoice number: RE 2025 001", "RE 2025 001"),
        ("Invoice number: 17 03/04/2025", "17"),
        ("INVOICE\nAustin, TX    No. 5531", "5531"),
    ],
)
def test_a_number_is_read_whole(text, number):
    assert identify(document(text)).number == number


def test_from_names_the_seller_only_if_a_company_follows():
    assert identify(document("# Invoice", "**To:** Initech LLC\n**From:** Globex Ltd")).seller == "Globex Ltd"
    assert identify(document("Rail Ltd", "From: Leeds")).seller == "Rail Ltd"


def test_a_groups_heading_counts_for_the_topic_of_its_lines(tmp_path):
    table = ["Item|Qty|Amount", "-|-|-", "Hardware||", "Dock|1|90.00", "Services||", "Setup|1|10.00"]
    (tmp_path / "a.md").write_text("\n".join(f"|{row}|" for row in table))
    reading = ask(read_file(str(tmp_path / "a.md"), "a.md"), "All line items about hardware")
    assert [record.match for record in reading.records] == ["yes", "uncertain"]


def test_the_total_is_the_one_before_a_retainer():
    bill = document(
        "# Invoice 7", "Total fees: $1,530.00\nLess retainer applied: ($500.00)\nBalance due: $1,030.00"
    )
    assert rows(ask(bill, "All invoices", "Total")) == [["1530.00"]]


def test_numbers_that_count_up_are_no_quantities():
    reading = lines("1 Design 100.00\n2 Print 20.00\n3 Binding 5.00", "Total: 125.00")
    assert rows(reading) == [["Design", None, "100.00"], ["Print", None, "20.00"], ["Binding", None, "5.00"]]
