from datetime import UTC, datetime

import pytest

from extraction.document.nesting import with_parents
from extraction.plan import Column
from extraction.records import Cell, Reading, Record
from extraction.rules.column_values import identify
from parsing.builder import Builder
from tables.results.labels import sum_remarks
from tables.results.sums import sums_of
from tables.results.table import Change
from tests.extraction.rules.documents import document as parsed
from tests.tables.results.tables import AMOUNT, ITEM, document, line, money, printed, table_of

CHANGE = Change(1, "someone", datetime(2025, 1, 1, tzinfo=UTC))


def totals(table, rows=None):
    sums = sums_of(table, table.rows if rows is None else rows).sums
    return [(s.column.name, s.currency, str(s.certain), s.uncertain and str(s.uncertain)) for s in sums]


def test_sums_are_exact_per_currency_with_uncertain_rows_apart():
    rows = [line("a", "0.10"), line("b", "0.20"), line("c", "7.00", match="uncertain"), line("d", "5", "USD")]
    rows += [line("e", "1" + "0" * 30 + ".01", "USD")]
    assert totals(table_of(document("a.pdf", *rows))) == [
        ("Amount", "EUR", "0.30", "7.00"),
        ("Amount", "USD", "1" + "0" * 29 + "5.01", None),
    ]


def test_prices_are_not_summed():
    assert totals(table_of(document("a.pdf", Record(cells={"Amount": printed("5", currency="EUR")})))) == []


def test_a_documents_own_value_counts_once_and_is_certain_if_one_row_is():
    total = Column(name="Total", type="number", per_document=True)
    first = document(
        "a.pdf", line("a", "1", match="uncertain", Total=money("30")), line("b", "2", Total=money("30"))
    )
    second = document("b.pdf", line("c", "4", match="uncertain", Total=money("9")))
    assert totals(table_of(first, second, columns=[ITEM, AMOUNT, total]))[1] == ("Total", "EUR", "30", "9")


@pytest.mark.parametrize("amounts", [("100", "-10"), ("-100", "10")])
def test_a_credit_note_is_negative_however_it_prints_its_amounts(amounts):
    table = table_of(document("c.pdf", *(line("x", amount) for amount in amounts), credit_note=True))
    assert totals(table) == [("Amount", "EUR", "-90", None)]
    assert totals(table, table.rows[1:]) == [("Amount", "EUR", "10", None)]


@pytest.mark.parametrize("entered", ["80", "-80"])
def test_a_corrected_credit_is_never_negated_twice(entered):
    table = table_of(document("c.pdf", line("x", "100"), credit_note=True))
    table.rows[0].cells["Amount"], table.rows[0].corrected["Amount"] = money(entered), CHANGE
    assert totals(table) == [("Amount", "EUR", "-80", None)]


def test_identical_files_count_once_but_identical_lines_twice():
    table = table_of(*(document(path, line("x", "5"), line("x", "5"), content=7) for path in "ab"))
    assert table.documents[1].copy_of is table.documents[0]
    assert totals(table) == totals(table, table.rows[2:]) == [("Amount", "EUR", "10", None)]
    assert sums_of(table, table.rows).copies == 2


def test_missing_and_unverified_values_are_counted_for_the_reader():
    rows = [Record(cells={"Amount": cell}) for cell in (money("1", verified=False), Cell(), money("NaN"))]
    table = table_of(document("a.pdf", *rows))
    sums = sums_of(table, table.rows)
    assert (sums.gaps, sums.unverified) == (2, 1)
    assert totals(table) == [("Amount", "EUR", "0", "1")]


def test_a_fee_that_a_filter_kept_of_a_credit_note_still_lessens_the_credit():
    credit = document("c.pdf", line("Restocking", "-10"), credit_note=True)
    credit.identity = identify(
        parsed("# Credit note", ["Item;Qty;Amount", "Desk;1;100.00", "Restocking;1;-10.00"])
    )
    assert totals(table_of(credit)) == [("Amount", "EUR", "10", None)]


def test_a_parent_and_its_parts_count_once_and_parts_count_without_their_parent():
    costs = [("Plant", "900.00"), ("Wages", "600.00"), ("Travel", "300.00"), ("Rent", "5.00")]
    builder = Builder("application/pdf")
    builder.table([("data", cells) for cells in costs], parents={1: 0, 2: 0})
    doc = builder.finish()
    records = [
        Record(cells={"Amount": money(row.cells[1].text, start=row.cells[1].start)})
        for row in doc.tables[0].rows
    ]
    table = table_of(document("a.pdf", *with_parents(Reading(records=records, method="table"), doc).records))
    assert totals(table) == totals(table, table.rows[1:]) == [("Amount", "EUR", "905.00", None)]
    assert totals(table, table.rows[1:2]) == [("Amount", "EUR", "600.00", None)]
    assert "2 rows are part of a row above them" in sum_remarks(sums_of(table, table.rows))[0]


def test_a_sum_of_whole_quantities_has_no_decimal_place():
    def total(*values):
        records = (Record(cells={"Amount": printed(value, additive=True)}) for value in values)
        return totals(table_of(document("a.pdf", *records)))[0][2]

    assert (total("900", "1.0"), total("900", "1.50")) == ("901", "901.50")
