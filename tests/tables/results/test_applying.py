"""Edits that were made in one reading, laid over a later one."""

import itertools
from datetime import UTC, datetime

from extraction.plan import Column, Condition, Plan
from extraction.records import Cell, Record
from tables.results.models import Edit, Outline
from tables.results.outlines import hashes_of
from tables.results.overlay import apply_edits
from tests.tables.results.tables import AMOUNT, ITEM, document, line, money, printed, table_of

OVER_50 = Condition(text="over 50", operator="gt", subject="Amount", values=["50"])
_ids = itertools.count(1)


def at(start, item, amount, *, shift=0, **cells):
    placed = {
        "Item": printed(item, start=start, end=start + 5),
        "Amount": money(amount, start=start + 9, end=start + 14),
    }
    return Record(cells=placed | cells, start=start + shift)


def edit(kind, record, value=None, *, column="Amount", **fields):
    if value:
        fields |= {"column": column, "cell_data": Cell(value=value, basis="derived").model_dump()}
    fields |= {"at": datetime(2025, 1, 1, tzinfo=UTC), "by": "a@example.com", "tenant_id": 1}
    return Edit(pk=next(_ids), kind=kind, content_id=7, record_data=record.model_dump(), **fields)


def applied(records, *edits, columns=(ITEM, AMOUNT), conditions=(), paths="a"):
    table = table_of(*(document(path, *records, content=7) for path in paths), columns=columns)
    plan = Plan(unit="record", record="line", columns=list(columns), row_conditions=list(conditions))
    lost = apply_edits(table, plan, edits)
    return [row.cell(AMOUNT).value for row in table.kept_rows], lost


def test_a_correction_stays_with_the_second_of_two_identical_lines_when_rows_and_starts_move():
    correction = edit("correct", at(200, "Cable", "5"), "6")
    again = [at(50, "New", "1", shift=-3), at(100, "Cable", "5", shift=-3), at(200, "Cable", "5", shift=-3)]
    assert applied(again, correction) == (["1", "5", "6"], 0)


def test_identical_lines_without_a_place_are_told_apart_by_their_order():
    records = [line("Cable", "5"), line("Dock", "9"), line("Cable", "5")]
    assert applied(records, edit("correct", records[2], "6", twin=1)) == (["5", "9", "6"], 0)


def test_a_correction_never_moves_to_a_neighbour_under_the_same_heading():
    heading = printed("Hardware", start=10, end=18)
    columns = [ITEM, AMOUNT, Column(name="Group")]
    correction = edit("correct", at(100, "Cable", "5", Group=heading), "6")
    assert applied([at(200, "Dock", "9", Group=heading)], correction, columns=columns) == (["9"], 1)


def test_a_confirmed_row_stays_when_the_next_reading_passes_over_it():
    old = at(100, "Cable", "5")
    assert applied([at(200, "Dock", "9")], edit("confirm", old), edit("correct", old, "6")) == (["9", "6"], 0)
    assert applied([at(200, "Dock", "9")], edit("confirm", old), edit("reject", old)) == (["9"], 0)


def test_a_later_condition_judges_the_corrected_value_and_added_rows():
    edits = [edit("correct", at(100, "Cable", "5"), "60"), edit("correct", at(150, "Plug", "5"), "6")]
    edits += [edit("add", line("Fee", "70")), edit("add", line("Tip", "7"))]
    assert applied([at(200, "Dock", "90")], *edits, conditions=[OVER_50]) == (["90", "60", "70"], 0)


def test_a_correction_of_a_documents_own_value_holds_for_all_its_rows():
    own = AMOUNT.model_copy(update={"per_document": True})
    records = [at(100, "Cable", "5"), at(200, "Dock", "5")]
    edits = [edit("correct", records[1], "6"), edit("add", Record(cells={"Item": printed("Fee")}))]
    assert applied(records, *edits, columns=[ITEM, own]) == (["6", "6", "6"], 0)


def test_an_added_row_keeps_a_documents_value_that_no_other_row_has():
    own = AMOUNT.model_copy(update={"per_document": True})
    records = [Record(cells={"Item": printed("Cable"), "Amount": Cell()})]
    assert applied(records, edit("add", line("Fee", "7")), columns=[ITEM, own]) == ([None, "7"], 0)


def test_an_edit_holds_for_identical_files_alike():
    records = [at(100, "Cable", "5")]
    assert applied(records, edit("correct", records[0], "6"), paths="ab") == (["6", "6"], 0)


def test_a_correction_whose_column_has_gone_is_counted():
    records = [at(100, "Cable", "5")]
    assert applied(records, edit("correct", records[0], "19", column="VAT")) == (["5"], 1)


def test_a_later_condition_drops_a_row_whose_corrected_value_fails_it():
    records = [at(100, "Cable", "500"), at(200, "Dock", "90")]
    assert applied(records, edit("correct", records[0], "5"), conditions=[OVER_50]) == (["90"], 0)
    at_the_time = edit("correct", records[0], "5", conditions=[OVER_50.model_dump()])
    assert applied(records, at_the_time, conditions=[OVER_50]) == (["5", "90"], 0)


def test_a_verdict_on_an_uncertain_row_holds_only_while_its_topic_is_asked_for():
    hardware, software = (Condition(text=word, values=[word]) for word in ("hardware", "software"))
    records = [at(100, "Cable", "5").model_copy(update={"match": "uncertain"})]
    reject, confirm = (
        edit(kind, records[0], conditions=[hardware.model_dump()]) for kind in ("reject", "confirm")
    )
    assert applied(records, reject, conditions=[hardware.model_copy(update={"values": []})]) == ([], 0)
    assert applied(records, reject) == applied(records, reject, conditions=[software]) == (["5"], 0)
    assert applied([], confirm, conditions=[hardware]) == (["5"], 0)
    assert applied([], confirm, conditions=[software]) == ([], 0)


def outlined(kind, records, number, value=None, **fields):
    hashes = hashes_of(document("a", *records), [ITEM, AMOUNT]).model_dump(mode="json")
    outline = Outline(pk=next(_ids), tenant_id=1, hashes=hashes)
    return edit(kind, records[number], value, outline=outline, number=number, **fields)


def test_another_reader_that_gives_no_places_is_followed_by_values_and_order():
    first = [at(100, "Cable", "5"), at(200, "Dock", "9"), at(300, "Cable", "5")]
    correction, rejection = outlined("correct", first, 2, "6"), outlined("reject", first, 1)
    again = [line("Cable", "5"), line("Dock", "99"), line("Cable", "5")]
    assert applied(again, correction, rejection) == (["5", "6"], 0)
    assert applied(again[:2], correction) == (["5", "99"], 1)


def test_a_row_that_other_conditions_bring_is_not_taken_for_its_namesake():
    rejection = outlined("reject", [line("Cable", "5")], 0)
    assert applied([line("Cable", "600")], rejection, conditions=[OVER_50]) == (["600"], 0)
