"""Window borders slide over a table, and each row has to come out exactly once."""

from unittest.mock import patch

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from extraction.document.windows import Span, Window, lines_in, windows_at
from extraction.llm.merge import merge_rows
from extraction.llm.reader import (
    Assignment,
    MemoryLayouts,
    ModelReader,
    Options,
    WindowResult,
    cut,
)
from extraction.llm.results import FoundRow, Part
from extraction.plan import Condition
from extraction.records import Cell
from tests.extraction.llm.documents import invoice, lines_plan, row, rows, table_reader, text_document, values
from tests.support.model_server import Request
from tests.support.reading_model import ScriptedReader, lines_of

# Few different lines, so that identical ones meet at borders.
items = st.lists(
    st.sampled_from([("Cable", 1, "5.00"), ("Cable", 1, "5.00"), ("Desk", 2, "15.00")]),
    min_size=1,
    max_size=14,
)
seeded = settings(
    derandomize=True,
    max_examples=60,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
pytestmark = pytest.mark.usefixtures("without_rules")


class InProcess:
    """The scripted reader without HTTP, which thousands of windows would not need."""

    context_tokens = real_context_tokens = 32768
    is_small = False
    fingerprint = "scripted"

    def __init__(self, reader):
        self.reader = reader

    def structured(self, messages, schema, *, step, max_tokens):
        return schema.model_validate(self.reader(Request("", {}, {"messages": messages})))


def read_with_borders(doc, plan, reader, borders, overlap=0):
    lines = lines_in(doc.text, 0, len(doc.text))
    borders = sorted({0, *(border % len(lines) for border in borders)})
    windows = windows_at(lines, borders, Span(0, len(doc.text)), overlap, 120)
    model, options = InProcess(reader), Options()
    with patch("extraction.llm.reader.cut", return_value=windows):
        windows = ModelReader(doc, plan).prepare(model, options, MemoryLayouts())
    results = [ModelReader(doc, plan).read(window, model, options) for window in windows]
    # As between jobs.
    windows = [Assignment.model_validate_json(window.model_dump_json()) for window in windows]
    results = [WindowResult.model_validate_json(result.model_dump_json()) for result in results]
    return ModelReader(doc, plan).assemble(windows, results)


def assert_each_once(reading, items):
    assert values(reading, "Name") == [name for name, _, _ in items]
    assert len({record.cells["Amount"].start for record in reading.records}) == len(items)
    assert all(cell.verified for record in reading.records for cell in record.cells.values())
    assert {record.match for record in reading.records} == {"yes"}
    assert reading.notes == []


@seeded
@given(items, st.integers(1, 6), st.lists(st.integers(0, 60), max_size=6), st.integers(0, 200), st.booleans())
def test_each_row_of_a_table_comes_once_whether_copied_or_read(items, per_page, borders, overlap, copied):
    plan = lines_plan(row_conditions=[Condition(text="only goods")])
    reader = table_reader() if copied else table_reader(columns={})
    reading = read_with_borders(invoice(items, per_page=per_page), plan, reader, borders, overlap)
    assert reading.method == ("mapped_table" if copied else "model")
    assert_each_once(reading, items)


@seeded
@given(items, st.lists(st.integers(0, 60), max_size=6), st.integers(0, 200))
def test_each_record_of_three_lines_of_prose_comes_once(items, borders, overlap):
    text = "\n".join(
        f"We sold {name},\n{count} of them,\nfor {price} in all." for name, count, price in items
    )
    reader = ScriptedReader(
        rows=r"We sold (?P<name>\w+),\n(?P<quantity>\d) of them,\nfor (?P<amount>[\d.]+) in"
    )
    reading = read_with_borders(text_document("A letter\n" + text), lines_plan(), reader, borders, overlap)
    assert_each_once(reading, items)


def disagreeing(first_window_says, second_window_says):
    def reader(request):
        number = {line.text: line.number for line in lines_of(request)}
        says = first_window_says if "(The document goes on.)" in request.text else second_window_says
        return rows(row(number[says], "Desk", "2", "30.00", last=number["Desk 2 30.00"])) if says else rows()

    lines = [
        *(f"filler {word}" for word in "abcd"),
        "Item A-7",
        "Desk 2 30.00",
        *(f"filler {word}" for word in "efgh"),
    ]
    return read_with_borders(text_document("\n".join(lines)), lines_plan(), reader, [5])


def test_a_row_that_both_windows_claim_or_both_leave_to_the_other_comes_once():
    for says in (("Item A-7", "Desk 2 30.00"), ("Desk 2 30.00", "Item A-7")):
        assert [record.match for record in disagreeing(*says).records] == ["yes"]


def test_a_row_that_only_its_neighbour_saw_stays_as_uncertain():
    assert [record.match for record in disagreeing("Desk 2 30.00", None).records] == ["uncertain"]


def test_every_window_carries_the_opening_and_the_table_header_and_fits_the_context(read, server, as_text):
    items = [(f"Part {number}", 1, "5.00") for number in range(400)]
    doc, options = invoice(items, sure=False), {"context_tokens": 6000}
    reading = read(doc, lines_plan(), table_reader(), **options)
    assert len(server.requests) == len(cut(doc, lines_plan(), Options(**options))) > 3
    assert all(
        "Invoice no. R-17" in r.text and "Unit price" in r.text and len(r.text) < 3 * 3500
        for r in server.requests
    )
    assert_each_once(reading, items)


def test_the_windows_of_an_unfinished_run_of_the_first_release_are_read_to_the_end():
    doc, plan, model = invoice(), lines_plan(), InProcess(table_reader())
    border, end = doc.text.index("| Training"), len(doc.text)
    stored = {
        "view_start": 0,
        "view_end": end,
        "opening_end": 0,
        "again": False,
        "doubt": "",
        "retype": False,
    }
    first, second = ({"start": start, "end": stop, **stored} for start, stop in ((0, border), (border, end)))
    printed = {"basis": "printed", "verified": True}
    cells = {
        key: {"value": text, "text": text, "start": at, "end": at + len(text), **printed}
        for key, text, cell in (("name", "Laptop", 0), ("quantity", "2", 1), ("amount", "1000.00", 3))
        for at in [doc.tables[0].data_rows[0].cells[cell].start]
    }
    copied = {"start": doc.text.index("| Laptop"), "end": border - 1, "cells": cells, "copied": True}
    done = WindowResult.model_validate({"parts": [{"window": first, "rows": [copied]}]})
    windows = [Assignment.model_validate(window) for window in (first, second)]
    reading = ModelReader(doc, plan).assemble(
        windows, [done, ModelReader(doc, plan).read(windows[1], model, Options())]
    )
    assert (values(reading, "Amount"), reading.notes) == (["1000.00", "300.00", "60.00"], [])


def test_rows_under_one_heading_all_stay_when_one_of_them_crosses_a_border():
    def cell(start):
        return Cell(value="x", basis="printed", verified=True, start=start, end=start + 5)

    rows = [
        FoundRow(start=at, end=at + 30, cells={"group": cell(0), "name": cell(at)}) for at in (40, 80, 120)
    ]
    windows = [Window(start=a, end=b, view_start=0, view_end=160) for a, b in ((0, 60), (60, 160))]
    assert merge_rows([Part(window=window, rows=rows) for window in windows]) == rows
