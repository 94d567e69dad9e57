"""A model writes recipes for long lists; the checks choose among them, and layouts keep them."""

import contextlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from extraction.checks.verdict import verdict_of
from extraction.llm.notation import NotationError, parse_draft
from extraction.llm.reader import MemoryLayouts, Options, read_document
from extraction.llm.replies import Draft
from extraction.plan import Column, Condition, Plan
from parsing.builder import Builder
from tests.extraction.llm.documents import (
    COLUMNS,
    THREE,
    codes,
    invoice,
    lines_plan,
    table_reader,
    text_document,
    values,
)
from tests.support.reading_model import ScriptedReader, kind, recipe

KEEP = {"amended": None}
TRIP_COLUMNS = [Column(name="Truck"), Column(name="Town"), Column(name="Distance", type="number")]
TRIPS = Plan(unit="record", record="trip", columns=[*TRIP_COLUMNS, Column(name="Operator")])
TRIP_FIELDS = (
    r"truck = above part `^Vehicle (\S+)`",
    "town = filled cell 1",
    "distance = cell 3 not `see` or lookup ticket match `^Ledger` label `driven`",
    "operator = lookup truck match `^Card` within 2 label `Assigned to`",
)


def trips(*more, lines="T1 until `^Superseded`", **rest):
    return recipe(kind(lines, "ticket = cell 2", *TRIP_FIELDS, *more), **rest)


TRIP_RECIPE = trips(ignore=["T1 after `^Superseded`"])


def trip_report(trucks=3, town="Aden", driver="Okoro"):
    builder, header = Builder("application/pdf"), ("header", ["Stop", "Ticket", "Run"])
    for truck in range(100, 100 + trucks):
        builder.new_page()
        builder.paragraph(f"Vehicle V{truck}")
        cells = [[town, f"A{truck}", "12"], ["", f"B{truck}", "see ledger"], ["Brig", f"C{truck}", "30"]]
        builder.table([header, *(("data", row) for row in cells)])
    builder.new_page()
    for truck in range(100, 100 + trucks):
        builder.paragraph(f"Ledger B{truck} driven: {truck}")
        builder.paragraph(f"Card V{truck}\nDepot: North\nAssigned to: {driver}")
    builder.paragraph("Superseded trips")
    builder.table([header, ("data", ["Cork", "D1", "99"])])
    return builder.finish()


def asked(server):
    return [request.schema_name for request in server.requests]


def table(reading):
    return [[cell.value for cell in record.cells.values()] for record in reading.records]


def test_rows_that_the_rules_copy_and_the_checks_prove_cost_no_call(read, server):
    reading = read(invoice(), lines_plan(Column(name="Invoice number")))
    assert table(reading)[0] == ["Laptop", "2", "1000.00", "R-17"]
    assert (verdict_of(reading).check, server.requests) == ("proved", [])


def test_the_model_still_judges_the_meaning_of_proved_rows(read, server):
    reader = ScriptedReader(verdict=lambda line: "no" if "Training" in line else "yes")
    reading = read(invoice(), lines_plan(row_conditions=[Condition(text="hardware")]), reader)
    assert (values(reading, "Name"), asked(server)) == (["Laptop", "Mouse"], ["WindowReading"])


@pytest.mark.parametrize("columns", [{}, COLUMNS | {"amount": "Unit price"}, COLUMNS | {"name": "Qty"}])
def test_a_wrong_model_cannot_spoil_what_the_rules_have_proved(read, columns):
    reading = read(invoice(), lines_plan(Column(name="Colour")), table_reader(columns=columns))
    assert table(reading) == [
        ["Laptop", "2", "1000.00", None],
        ["Training", "1", "300.00", None],
        ["Mouse", "3", "60.00", None],
    ]


def test_a_proved_list_does_not_hide_records_of_another_kind(read):
    builder = Builder("application/pdf")
    builder.paragraph("Borrowed: Ladder from Okoro")
    tools = [("data", [tool, "10.25"]) for tool in ("Saw", "Rake", "Spade", "Hoe")]
    builder.table([("header", ["Name", "Weight"]), *tools, ("total", ["Total", "41.00"])])
    columns = [Column(name="Name"), Column(name="Weight", type="number"), Column(name="Lender")]
    plan = Plan(unit="record", record="tools", columns=columns)
    written = recipe(
        kind("T1", "name = cell 1", "weight = cell 2"),
        kind("match `^Borrowed`", r"name = part `: (\w+)`", r"lender = part `from (\w+)`"),
    )
    reading = read(builder.finish(), plan, written, KEEP, ScriptedReader())
    assert values(reading, "Name") == ["Ladder", "Saw", "Rake", "Spade", "Hoe"]


def test_values_come_from_headings_rows_above_and_other_pages_each_with_its_place(read, server):
    reading = read(trip_report(), TRIPS, TRIP_RECIPE, KEEP)
    assert table(reading)[3:6] == [
        ["V101", "Aden", "12", "Okoro"],
        ["V101", "Aden", "101", "Okoro"],
        ["V101", "Brig", "30", "Okoro"],
    ]
    cells = reading.records[4].cells
    assert cells["Distance"].page == cells["Truck"].page + 2
    assert (len(reading.records), asked(server)) == (9, ["Draft", "Amendment"])


def test_calls_and_prompts_do_not_grow_with_the_pages_and_copying_has_no_limit(read, server):
    reading = read(trip_report(400), TRIPS, TRIP_RECIPE, KEEP, full_read_characters=5000)
    assert (len(reading.records), reading.partial, len(server.requests)) == (1200, False, 2)
    sample = server.requests[0].messages[1]["content"]
    assert len(sample) < 3000
    assert all(words in sample for words in ("see ledger", "Superseded trips", "Assigned to", "Ledger B100"))


def test_what_the_model_must_read_is_still_limited(read):
    plan = TRIPS.model_copy(update={"row_conditions": [Condition(text="by day")]})
    reading = read(trip_report(400), plan, TRIP_RECIPE, KEEP, ScriptedReader(), full_read_characters=5000)
    assert (len(reading.records), reading.partial) == (1200, True)
    assert {record.match for record in reading.records} == {"yes", "uncertain"}


def test_the_model_sees_what_its_recipe_made_and_left_over_and_may_amend_it(read, server):
    reading = read(trip_report(), TRIPS, trips(lines="T1 unless `Brig|Cork`"), {"amended": TRIP_RECIPE})
    result = server.requests[1].messages[-1]["content"]
    assert '["A100", "V100", "Aden", "12", "Okoro"]' in result
    assert "| Brig | C100 | 30 |" in result
    assert len(reading.records) == 9


def test_a_fault_in_the_notation_is_named_to_the_model(read, server):
    reading = read(trip_report(), TRIPS, trips("note = column 4"), {"amended": TRIP_RECIPE}, KEEP)
    assert "“column” is not understood in: note = column 4" in server.requests[1].text
    assert len(reading.records) == 9


def test_lines_that_a_recipe_dismisses_are_still_reported(read, without_rules):
    written = recipe(kind("T1 unless `Mouse`", "name = cell 1", "amount = cell 4"), ignore=["T1"])
    reading = read(invoice(after="Thanks"), lines_plan(columns=("Name", "Amount")), written, KEEP)
    assert (values(reading, "Name"), codes(reading)) == (["Laptop", "Training"], ["left_over"])


def test_only_the_windows_with_left_over_lines_are_read_as_text(read, server, without_rules):
    items = [(f"Part {number}", 1, "5.00") for number in range(900)]
    fields = "name = cell 1", "quantity = cell 2", "amount = cell 4"
    written = recipe(kind("T1 unless `Part 450 `", *fields))
    reading = read(invoice(items), lines_plan(), written, KEEP, table_reader())
    assert (values(reading, "Name"), verdict_of(reading).check) == ([item[0] for item in items], "proved")
    assert asked(server) == ["Draft", "Amendment", "WindowReading"]
    assert "Part 440" not in server.requests[-1].text


def test_a_stored_recipe_holds_no_word_and_serves_another_document_without_a_call(server, model):
    layouts = MemoryLayouts()
    server.queue(TRIP_RECIPE, KEEP)
    read_document(trip_report(), TRIPS, model, Options(), layouts)
    second = read_document(trip_report(5, "Derry", "Lindt"), TRIPS, model, Options(), layouts)
    assert (table(second)[-2], len(server.requests)) == (["V104", "Derry", "104", "Lindt"], 2)
    (stored,) = layouts.stored.values()
    assert not any(word in stored for word in ("Vehicle", "Superseded", "Assigned", "Ticket", "Ledger"))


@pytest.mark.parametrize("value", ["Okoro", "Aden", "A100", "Cork"])
def test_a_recipe_that_names_a_value_is_used_but_not_stored(server, model, value):
    layouts = MemoryLayouts()
    server.queue(trips(f"extra = document part `{value}`", ignore=["T1 after `^Superseded`"]), KEEP)
    assert len(read_document(trip_report(), TRIPS, model, Options(), layouts).records) == 9
    assert layouts.stored == {}


def test_a_stored_recipe_is_not_used_where_the_checks_fail(read, server, without_rules):
    plan = lines_plan(columns=("Name", "Amount"))
    # With one of each, the price passes for the amount.
    single = [(name, 1, price) for name, _, price in THREE]
    header = ("Description", "Qty", "First", "Second")
    read(invoice(single, header=header), plan, recipe(kind("T1", "name = cell 1", "amount = cell 3")))
    reading = read(invoice(header=header), plan, recipe(kind("T1", "name = cell 1", "amount = cell 4")))
    assert (values(reading, "Amount"), asked(server)) == (["1000.00", "300.00", "60.00"], ["Draft"] * 2)


def test_cards_side_by_side_and_a_second_kind_of_record_make_one_list(read, without_rules):
    cards = [f"File\tF{n}\tCase\tG{n}\nOwner\tAnn\tHolder\tBob\nRoof\tWall\nleaks\tcracks" for n in range(4)]
    doc = text_document("\n".join([*cards, "Closed: H1"]))
    plan = Plan(
        unit="record", record="case", columns=[Column(name=name) for name in ("Id", "Who", "What", "State")]
    )
    fields = "id = cell 2", "who = down 1 cell 2", "what = details width 1 all", "state = say `open`"
    written = recipe(
        kind("match `^(File|Case)`", *fields),
        kind("match `^Closed`", "id = label `Closed`", "state = say `closed`"),
        cards=["match `^File` width 2 height 4"],
    )
    assert table(read(doc, plan, written, KEEP, ScriptedReader()))[-3:] == [
        ["F3", "Ann", "Roof leaks", "open"],
        ["G3", "Bob", "Wall cracks", "open"],
        ["H1", None, None, "closed"],
    ]


WORDS = "T1 T7 cell label part not or + = all say lookup key above down within negative when at match stop"
WORDS += " from by ordered"
notation = st.lists(st.sampled_from([*WORDS.split(), "`a`", "`(`", "`", "0", "2", "-99", "²"]), max_size=8)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(notation, notation)
def test_any_notation_is_a_recipe_or_a_named_fault(lines, source):
    draft = Draft(**recipe(kind(" ".join(["T1", *lines[:2]]), " ".join(["key =", *source]))))
    with contextlib.suppress(NotationError):
        assert parse_draft(draft, [], [("A",)]).recipe.kinds[0].fields[0].origins


def test_a_total_of_nothing_may_close_one_pages_share_of_a_group(read, without_rules):
    builder, header = Builder("application/pdf"), ("header", ["Stop", "Detour"])
    builder.table(
        [header, ("data", ["Aden", "120.5"]), ("data", ["Brig", "30.5"]), ("total", ["Subtotal", "151.0"])]
    )
    builder.table([header, ("data", ["Cork", "7.5"])])
    builder.new_page()
    builder.table([header, ("data", ["Derry", "0.0"]), ("total", ["Subtotal", "0.0"])])
    plan = Plan(
        unit="record", record="trip", columns=[Column(name="Town"), Column(name="Extra", type="number")]
    )
    assert codes(read(builder.finish(), plan, recipe(kind("T1", "town = cell 1", "extra = cell 2")))) == []


def test_a_header_may_be_short_for_the_columns_name(read, without_rules):
    plan = lines_plan(Column(name="Tax rate", type="number"), columns=["Name"], record="return")
    doc = invoice(header=("Description", "Qty", "Rate", "Amount"))
    reading = read(doc, plan, recipe(kind("T1", "name = cell 1", "tax_rate = cell 3")))
    assert all(record.cells["Tax rate"].verified for record in reading.records)


def test_a_column_that_one_document_lacks_is_still_sought_in_the_next(read, without_rules):
    plan = lines_plan(Column(name="Project", per_document=True), columns=["Name"])
    first = read(invoice(), plan, recipe(kind("T1", "name = cell 1"), absent=["project"]))
    written = recipe(kind("T1", "name = cell 1", "project = document label `Project`"))
    second = read(invoice(after="Project: Heron"), plan, written, KEEP)
    assert (values(first, "Project"), values(second, "Project")) == ([None] * 3, ["Heron"] * 3)


def test_each_of_two_cards_side_by_side_gets_its_own_table(read, without_rules):
    builder = Builder("application/pdf")
    for pair in range(2):
        builder.paragraph(f"File\tF{pair}\tFile\tG{pair}")
        for paid in (f"1{pair}", f"2{pair}"):
            builder.table([("header", ["Paid", "Open"]), ("data", [paid, "5"])])
    plan = Plan(unit="record", record="case", columns=[Column(name="Id"), Column(name="Settled")])
    written = recipe(
        kind("match `^File`", "id = cell 2", "settled = details T1 cell 1"),
        cards=["match `^File` width 2 height 5"],
    )
    found = table(read(builder.finish(), plan, written, KEEP, ScriptedReader()))
    assert found == [["F0", "10"], ["G0", "20"], ["F1", "11"], ["G1", "21"]]


def test_an_invoice_of_one_line_is_copied_whole_without_a_call(read, server):
    doc = invoice([("Ref. 77 Oak shelf", 2, "40.00")], header=("Description", "Quantity", "Price", "Amount"))
    columns = [Column(name="Description"), *(Column(name=n, type="number") for n in ("Quantity", "Amount"))]
    reading = read(doc, Plan(unit="record", record="invoice line", columns=columns))
    assert table(reading) == [["Ref. 77 Oak shelf", "2", "80.00"]]
    assert verdict_of(reading).check == "proved"
    assert not server.requests


@pytest.mark.parametrize(("second", "check"), [("Qty", "proved"), ("Description", "review")])
def test_an_article_number_is_a_description_only_where_the_table_has_no_other(
    read, without_rules, second, check
):
    items = [(f"K-{number}", number, "5.00") for number in range(1, 6)]
    doc = invoice(items, header=("Product ID", second, "Unit price", "Amount"))
    columns = [Column(name="Description"), Column(name="Amount", type="number")]
    reader = ScriptedReader(columns={"description": "Product ID", "amount": "Amount"})
    reading = read(doc, Plan(unit="record", record="invoice line", columns=columns), reader)
    assert values(reading, "Description") == [name for name, _, _ in items]
    assert verdict_of(reading).check == check
