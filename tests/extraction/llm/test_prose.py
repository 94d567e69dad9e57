import pytest

from extraction.plan import Column, Condition
from tests.extraction.llm.documents import invoice, lines_plan, row, rows, text_document, values

pytestmark = pytest.mark.usefixtures("as_text")

LIST = "Item\tCount\tSum\nLaptop\t2\t1000.00\nMouse\t15\t60.00"


@pytest.fixture
def read_rows(read):
    def read_rows(doc, *found, plan=None, **headers):
        doc = text_document(doc) if isinstance(doc, str) else doc
        return read(doc, plan or lines_plan(), lambda _: rows(*found, **headers))

    return read_rows


def verified(reading):
    return [[cell.verified for cell in record.cells.values()] for record in reading.records]


def test_three_equal_amounts_on_one_line_get_three_places(read_rows):
    text = "We bought 1 pen for 5.00, 1 pad for 5.00 and 1 pen for 5.00."
    reading = read_rows(
        text, row(1, "pen", "1", "5.00"), row(1, "pad", "1", "5.00"), row(1, "pen", "1", "5.00")
    )
    assert [record.cells["Amount"].start for record in reading.records] == [20, 36, 55]
    assert verified(reading) == [[True] * 3] * 3


def test_an_amount_that_equals_its_unit_price_is_the_later_number(read_rows):
    reading = read_rows("Cable 1 5.00 5.00", row(1, "Cable", "1", "5.00"))
    assert reading.records[0].cells["Amount"].start == 13


def test_a_row_that_the_model_repeats_counts_once(read_rows):
    assert len(read_rows("Cable 1 5.00 5.00", *[row(1, "Cable", "1", "5.00")] * 4).records) == 1


def test_numbers_are_read_by_the_documents_convention_and_keep_their_sign(read_rows):
    text = "Rechnung für die Lieferung\nSchrauben\t1.200\t1.234,50 €\nGutschrift\t1\t-20,00 €"
    reading = read_rows(text, row(2, "Schrauben", "1.200", "1234.50"), row(3, "Gutschrift", "1", "20,00"))
    assert (values(reading, "Quantity"), values(reading, "Amount")) == (["1200", "1"], ["1234.50", "-20.00"])
    assert reading.records[0].cells["Amount"].text == "1.234,50"


@pytest.mark.parametrize(
    ("found", "wanted"),
    [
        (row(3, "Mouse", "15", "60.00"), [True, True, True]),
        (row(3, "Mouse", "5", "60.00"), [True, False, True]),
        (row(2, "Laptop", "2", "60.00"), [True, True, False]),
        (row(2, "Laptop", "2", "60.00", last=3), [True, True, False]),
        (row(3, "Mouse", "60.00", "15"), [True, False, False]),
        (row(3, "Mouse", "15", "15"), [True, True, False]),
        (row(3, "Trackball", "15", "60.00"), [False, True, True]),
    ],
)
def test_a_value_from_another_row_or_column_is_unverified(read_rows, found, wanted):
    assert verified(read_rows(LIST, found)) == [wanted]


def test_in_a_table_a_value_from_another_row_or_column_is_unverified(read_rows):
    found = row(5, "Laptop", "2", "500.00"), row(6, "Training", "1", "60.00", last=7)
    assert verified(read_rows(invoice(sure=False), *found)) == [[True, True, False]] * 2


def test_the_printed_headers_are_kept_and_their_order_exposes_a_swap(read_rows):
    text, headers = "Item\tCount\tSum\nLaptop\t2\t1000", {"quantity": "Count", "amount": "Sum"}
    right = read_rows(text, row(2, "Laptop", "2", "1000"), **headers)
    assert [cell.header for cell in right.records[0].cells.values()] == [None, "Count", "Sum"]
    assert verified(read_rows(text, row(2, "Laptop", "1000", "2"), **headers)) == [[True, False, False]]


def test_a_record_over_several_lines_is_verified(read_rows):
    text = "1072\t1\t80.00\t80.00\nRepair of engine\n70549\t2\t8.00\t16.00\nSpark plug"
    found = row(1, "Repair of engine", "1", "80.00", last=2), row(3, "Spark plug", "2", "16.00", last=4)
    assert verified(read_rows(text, *found)) == [[True] * 3] * 2


def test_a_name_may_wrap_around_the_numbers_of_its_row(read_rows):
    found = row(1, "Office chair, blue", "3", "573.00", last=2)
    assert verified(read_rows("Office chair,\t3\t573.00\nblue", found)) == [[True] * 3]


def test_an_invented_row_stays_unverified_and_uncertain(read_rows, server):
    reading = read_rows(LIST, row(99, "Yacht", "7", "9.99"))
    assert (verified(reading), reading.records[0].match) == ([[False] * 3], "uncertain")
    assert "does not exist" in server.requests[1].text


def test_an_unverified_value_never_drops_its_row(read_rows):
    plan = lines_plan(
        row_conditions=[Condition(text="over 500", operator="gt", subject="Amount", values=["500"])]
    )
    reading = read_rows(LIST, row(2, "Laptop", "2", "10.00"), row(3, "Mouse", "15", "60.00"), plan=plan)
    assert [(record.cells["Name"].value, record.match) for record in reading.records] == [
        ("Laptop", "uncertain")
    ]


def test_a_blacked_out_value_is_redacted(read_rows):
    cell = read_rows("Licence\t2\t$[***]", row(1, "Licence", "2", "$[***]")).records[0].cells["Amount"]
    assert (cell.value, cell.text, cell.redacted, cell.verified) == (None, "[***]", True, True)


def test_code_multiplies_where_a_row_prints_no_amount(read_rows):
    entry = {"column": "amount", "quotes": [], "value": "3 * 19.90"}
    cell = (
        read_rows("3 lamps at 19.90 each", row(1, "lamps", "3", None, derived=[entry]))
        .records[0]
        .cells["Amount"]
    )
    assert (cell.value, cell.basis, cell.verified) == ("59.70", "derived", True)


def test_columns_may_have_any_names(read, server):
    names = ["json", "Copy", "copy", "数量", "€"]
    cells = dict.fromkeys(["json", "copy", "copy_2", "value", "value_2"], "Laptop")
    reply = rows({"first_line": 2, "last_line": 2, "cells": cells, "derived": []})
    plan = lines_plan(*(Column(name=name) for name in names), columns=(), record="thing")
    assert list(read(text_document(LIST), plan, lambda _: reply).records[0].cells) == names
