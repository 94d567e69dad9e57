from concurrent.futures import ThreadPoolExecutor

import pytest

from extraction.llm.reader import MemoryLayouts, Options, read_document
from extraction.plan import Column, Condition
from parsing.builder import Builder
from tests.extraction.llm.documents import (
    COLUMNS,
    HEADER,
    THREE,
    codes,
    invoice,
    lines_plan,
    row,
    rows,
    table_reader,
    text_document,
    values,
)
from tests.support.model_server import slow
from tests.support.reading_model import ScriptedReader, kind, recipe

pytestmark = pytest.mark.usefixtures("without_rules")

HARDWARE = [Condition(text="only hardware")]


def by_kind(line):
    return "yes" if "Laptop" in line else "no" if "Training" in line else "unsure"


def asked(server):
    return [request.schema_name for request in server.requests]


def test_code_copies_a_table_by_its_recipe_with_a_place_and_header_for_each_cell(read):
    doc = invoice([("Cable", 1, "5.00")] * 3)
    reading = read(doc, lines_plan(), table_reader(rows=None))
    cells = [record.cells["Amount"] for record in reading.records]
    assert [(c.value, c.header, c.currency, c.additive, c.verified) for c in cells] == [
        ("5.00", "Amount", "EUR", True, True)
    ] * 3
    assert [cell.start for cell in cells] == [row.cells[3].start for row in doc.tables[0].data_rows]
    assert (reading.method, reading.notes, reading.identity.number) == ("mapped_table", [], "R-17")


def test_a_second_document_of_a_known_layout_needs_no_call(read, server):
    read(invoice(), lines_plan(), table_reader())
    second = read(invoice([("Desk", 1, "80.00")], seller="Other Inc"), lines_plan(), table_reader())
    assert (asked(server), values(second, "Name")) == (["Draft"], ["Desk"])


def test_other_headers_columns_or_instructions_are_another_layout(read, server):
    read(invoice(), lines_plan(), table_reader())
    read(invoice(header=("Description", "Qty", "Amount", "Unit price")), lines_plan(), table_reader())
    read(invoice(), lines_plan(columns=("Name", "Amount")), table_reader())
    read(invoice(), lines_plan(), table_reader(), instructions="Be brief.")
    assert asked(server).count("Draft") == 4


def test_documents_read_side_by_side_have_one_recipe_written(server, model):
    server.respond, layouts = lambda request: slow(table_reader()(request), 0.05), MemoryLayouts()
    with ThreadPoolExecutor(6) as pool:
        readings = list(
            pool.map(lambda _: read_document(invoice(), lines_plan(), model, Options(), layouts), range(6))
        )
    assert asked(server).count("Draft") == 1
    assert [len(reading.records) for reading in readings] == [3] * 6


def test_a_table_without_a_header_is_copied_too(read):
    written = recipe(kind("T1", "name = cell 1", "quantity = cell 2", "amount = cell 4"))
    reading = read(invoice(THREE * 4, header=[""] * 4), lines_plan(), written)
    assert (reading.method, len(reading.records)) == ("mapped_table", 12)


@pytest.mark.parametrize(
    "written", [recipe(), recipe(kind("T9", "name = cell 1")), recipe(kind("T1", "name = cell 9"))]
)
def test_a_table_without_a_usable_recipe_is_read_as_text(read, written):
    reading = read(invoice(), lines_plan(), written, table_reader())
    assert (reading.method, values(reading, "Quantity")) == ("model", ["2", "1", "3"])


def test_a_column_that_is_copied_from_under_a_foreign_header_is_unverified(read):
    reading = read(
        invoice(), lines_plan(), table_reader(columns=COLUMNS | {"quantity": "Unit price"}, rows=None)
    )
    assert [record.cells["Quantity"].verified for record in reading.records] == [False] * 3


def test_verdicts_keep_drop_and_mark_rows_and_the_totals_count_all(read):
    reading = read(invoice(), lines_plan(row_conditions=HARDWARE), table_reader(verdict=by_kind))
    assert [(r.cells["Name"].value, r.match) for r in reading.records] == [
        ("Laptop", "yes"),
        ("Mouse", "uncertain"),
    ]
    assert (reading.dropped, reading.notes) == (1, [])


def test_a_missing_verdict_is_asked_for_again_and_then_leaves_its_row_uncertain(read, server):
    forgetful = table_reader(verdict=lambda line: "yes" if "Laptop" in line else None)
    reading = read(invoice(), lines_plan(row_conditions=HARDWARE), forgetful)
    assert [record.match for record in reading.records] == ["yes", "uncertain", "uncertain"]
    assert "lines 6-7 needs exactly one verdict" in server.requests[-1].text


def test_code_judges_a_comparison_also_on_a_value_that_is_no_column(read, server):
    over = Condition(text="over 100 EUR", operator="gt", subject="Amount", values=["100"], currency="EUR")
    reading = read(
        invoice(), lines_plan(columns=["Name"], row_conditions=[over]), table_reader(verdict=lambda _: "no")
    )
    assert (values(reading, "Name"), list(reading.records[0].cells)) == (["Laptop", "Training"], ["Name"])
    assert "verdicts" not in server.requests[-1].text


def test_rows_in_prose_beside_a_table_are_added_and_copied_ones_not_repeated(read):
    doc = invoice(after="We also charge 1 Courier at 40.00\nTotal: 1400.00 EUR")
    reply = rows(row(5, "Laptop", "2", "1000.00"), row(8, "Courier", "1", "40.00")) | {"doubtful": ""}
    writer = table_reader(read=["match `also charge`"])
    reading = read(doc, lines_plan(), lambda r: reply if r.schema_name == "WindowReading" else writer(r))
    assert (values(reading, "Name"), reading.notes) == (["Laptop", "Training", "Mouse", "Courier"], [])


def test_what_the_table_lacks_comes_from_the_document_or_from_one_entry_for_many_rows(read):
    entry = {"column": "vat_rate", "lines": "5-6", "value": "19", "quotes": ["All goods bear 19 % VAT"]}
    plan = lines_plan(Column(name="Invoice number"), Column(name="VAT rate", type="number"))
    reader = table_reader(fields={"invoice_number": r"no\. (\S+)"}, additions=lambda _: [entry])
    reading = read(invoice(after="All goods bear 19 % VAT"), plan, reader)
    assert (values(reading, "Invoice number"), values(reading, "VAT rate")) == (
        ["R-17"] * 3,
        ["19", "19", None],
    )
    assert reading.records[0].cells["VAT rate"].verified


@pytest.mark.parametrize("copied", [True, False])
@pytest.mark.parametrize(
    ("column", "header", "after"),
    [
        ("Net amount", "Amount incl. VAT", None),
        ("Gross amount", "Net amount", None),
        ("Net amount", "Amount", "Total: 1360.00 EUR\nVAT included: 217.14 EUR"),
        ("Gross amount", "Amount", "Subtotal: 1360.00\nVAT 19 %: 258.40\nTotal: 1618.40 EUR"),
    ],
)
def test_a_gross_amount_never_passes_as_net_nor_the_reverse(read, copied, column, header, after):
    key = column.lower().replace(" ", "_")
    pattern = rf"\| (?P<name>\w+) \| \d \| [\d.]+ \| (?P<{key}>[\d.]+)"
    doc = invoice(header=("Description", "Qty", "Unit price", header), after=after)
    reader = ScriptedReader(columns={"name": "Description", key: header} if copied else {}, rows=pattern)
    reading = read(doc, lines_plan(columns=("Name", column)), reader)
    if "19 %" in (after or ""):
        assert (values(reading, column), codes(reading)) == (
            ["1190.00", "357.00", "71.40"],
            ["gross_worked_out"],
        )
    else:
        assert (values(reading, column), codes(reading)) == ([None] * 3, ["other_amount"])


def test_a_sum_that_differs_causes_one_more_read_and_is_then_reported(read, server):
    reading = read(invoice(total="1500.00"), lines_plan(), table_reader())
    assert (len(reading.records), codes(reading)) == (3, ["totals_differ"])
    assert asked(server) == ["Draft", "Amendment", "WindowReading"]
    assert all("add up to 1360.00" in request.text for request in server.requests[1:])


def test_a_second_read_that_finds_the_missing_row_ends_the_doubt(read, as_text):
    reading = read(invoice(sure=False), lines_plan(), rows(row(5, "Laptop", "2", "1000.00")), table_reader())
    assert (len(reading.records), reading.notes) == (3, [])


def test_fewer_rows_than_the_table_has_are_reported_even_without_a_total(read, as_text):
    one = rows(row(5, "Laptop", "2", "1000.00"))
    reading = read(invoice(sure=False, after="Thank you"), lines_plan(), one, one)
    assert [(note.code, note.params["count"]) for note in reading.notes] == [("left_over", "2")]


def test_a_second_read_that_fails_or_invents_leaves_the_first(read, as_text):
    one = rows(row(5, "Laptop", "2", "1000.00"))
    invented = rows(row(5, "Laptop", "2", "1000.00"), row(6, "Training", "1", "360.00", last=7))
    for second in (invented, "no JSON"):
        reading = read(invoice(sure=False), lines_plan(), one, lambda _, second=second: second)
        assert "totals_differ" in codes(reading)
        assert values(reading, "Amount") == ["1000.00"]


def test_a_total_without_lines_is_noted(read):
    reading = read(text_document("Invoice R-1\nTotal: 99.00 EUR"), lines_plan(), ScriptedReader())
    assert (reading.records, codes(reading)) == ([], ["total_without_lines"])


def test_records_that_are_no_invoice_lines_are_not_held_against_the_total(read, server):
    plan = lines_plan(columns=("Name", "Amount"), record="payment")
    reading = read(text_document("Invoice R-1\nTotal: 99.00 EUR"), plan, ScriptedReader())
    assert (reading.notes, len(server.requests)) == ([], 1)


def test_a_table_of_lines_that_gave_no_row_is_reported_even_without_a_total(read):
    reading = read(invoice(after="Thank you"), lines_plan(), ScriptedReader())
    assert (reading.records, codes(reading)) == ([], ["likely_rows"])


def test_a_quantity_may_stand_under_amount_where_the_money_comes_later(read):
    columns = {"name": "Product", "quantity": "Amount", "amount": "Total"}
    doc = invoice(header=("Product", "Amount", "Price", "Total"))
    reading = read(doc, lines_plan(), table_reader(columns=columns))
    assert [record.cells["Quantity"].verified for record in reading.records] == [True] * 3


def test_a_remark_between_invoice_lines_is_no_row(read):
    builder = Builder("application/pdf")
    cells = [["Car hire", "2", "80.00", "160.00"], ["Includes 873 km", "", "", ""]]
    builder.table([("header", HEADER), *(("data", row) for row in cells)])
    fields = "name = cell 1", "quantity = cell 2", "amount = cell 4"
    reading = read(builder.finish(), lines_plan(), recipe(kind("T1", *fields, required=["amount"])))
    assert (values(reading, "Name"), reading.notes) == (["Car hire"], [])


@pytest.mark.parametrize(("said", "kept"), [("Mouse with cable", "Mouse with cable"), ("cable", "Mouse")])
def test_the_model_may_lengthen_a_copied_name_but_not_replace_it(read, said, kept):
    replies = (
        table_reader(read=["match `with`"]),
        rows(row(7, said, "3", "60.00", last=8)) | {"doubtful": ""},
    )
    reading = read(invoice(after="with cable"), lines_plan(), *replies)
    assert values(reading, "Name") == ["Laptop", "Training", kept]
