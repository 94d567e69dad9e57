"""Pairing and counting, without a database."""

import random
from collections import Counter

import pytest

from extraction.plan import Column
from extraction.records import Cell, Note, Reading, Record
from tables.evaluation.scoring import Expected, score

COLUMNS = [Column(name="Seller"), Column(name="Item"), Column(name="Amount", type="number")]


def record(item, amount, seller="Acme", **fields):
    values = zip(COLUMNS, (seller, item, amount), strict=True)
    return Record(cells={column.name: Cell(value=value, verified=True) for column, value in values}, **fields)


def expected(*values, state="checked"):
    return Expected(state, record(*values).cells, record(*values))


def scored(rows, records, *, per_document=False, **fields):
    return score(rows, Reading(method="model", records=records, **fields), COLUMNS, per_document=per_document)


def errors(result):
    return [(one.kind, one.column and one.column.name, one.silent) for one in result.differences]


def test_order_case_spacing_and_trailing_zeros_do_not_count():
    rows = [expected("Desk lamp", "12.00"), expected("Cable", "5"), expected("Cable", "5")]
    result = scored(rows, [record("cable", "5.0"), record("DESK\n lamp", "12"), record("Cable", "5")])
    assert (errors(result), result.right) == ([], {"Seller": 3, "Item": 3, "Amount": 3})


def test_a_value_that_all_rows_share_pairs_none_of_them():
    rows = [expected("Desk", "1"), expected("Cable", "2"), expected("Lamp", "3")]
    result = scored(rows, [record("Desk", "1"), record("Cable", "20"), record("Total", "6")])
    assert errors(result) == [("wrong", "Amount", True), ("missed", None, True), ("extra", None, True)]
    assert (result.cells.total(), result.right) == (9, {"Seller": 2, "Item": 2, "Amount": 1})


def test_a_rejected_row_is_extra_and_one_that_is_set_aside_is_nothing():
    rows = [
        expected("Sum", "1", state="rejected"),
        expected("Desk", "1"),
        expected("Note", "7", state="aside"),
    ]
    found = [record("Sum", "1", match="uncertain"), record("Note", "7")]
    assert errors(scored(rows, found)) == [("missed", None, True), ("extra", None, False)]


def test_an_error_in_a_flagged_or_failed_document_is_not_silent():
    rows = [expected("Desk", "1")]
    flagged = scored(rows, [record("Desk", "2")], notes=[Note(code="totals_differ")])
    assert errors(flagged) == [("wrong", "Amount", False)]
    assert errors(score(rows, None, COLUMNS, per_document=False)) == [("missed", None, False)]


def test_another_currency_is_wrong_and_a_documents_row_is_paired_however_wrong():
    rows, found = [expected("Desk", "1")], record("Lamp", "1", "Other")
    rows[0].cells["Amount"].currency, found.cells["Amount"].currency = "EUR", "CHF"
    assert [kind for kind, *_ in errors(scored(rows, [found], per_document=True))] == ["wrong"] * 3


@pytest.mark.parametrize("seed", range(20))
def test_each_planted_error_is_counted_once(seed):
    chance = random.Random(seed)
    values = [(f"Item {at}", str(at)) for at in range(chance.randint(4, 60))]
    fates = [chance.choice(["right", "right", "wrong", "missed", "extra"]) for _ in values]
    found = []
    for (item, amount), fate in zip(values, fates, strict=True):
        found += [] if fate == "missed" else [record(item, amount + ".5" * (fate == "wrong"))]
        found += [record(item, amount)] * (fate == "extra")
    chance.shuffle(found)
    result = scored([expected(*one) for one in values], found)
    assert Counter(one.kind for one in result.differences) == Counter(one for one in fates if one != "right")
