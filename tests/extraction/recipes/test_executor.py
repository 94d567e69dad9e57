from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from extraction.document.cells import Source
from extraction.document.lines import lines_of
from extraction.recipes.executor import run_recipe
from extraction.recipes.recipe import Recipe
from parsing.builder import Builder

HEADER = ["Claim", "Office", "Paid"]


def document(*blocks):
    builder = Builder("text/plain")
    for block in blocks:
        if isinstance(block, str):
            builder.paragraph(block)
        else:
            builder.table([("header", block[0]), *(("data", row) for row in block[1:])])
    return builder.finish()


def field(name, *origins, type="text"):
    return {"name": name, "type": type, "origins": origins}


def read(doc, *fields, lines=None, **more):
    kind = {"lines": lines or {"header": HEADER}, "fields": fields, **more}
    source = Source(doc)
    return run_recipe(Recipe.model_validate({"kinds": [kind]}), source, lines_of(source))


def values(records):
    return [tuple(cell.value for cell in record.cells.values()) for record in records]


def test_a_heading_above_and_a_value_printed_once_reach_each_record():
    doc = document(
        "Policy P-1",
        [HEADER, ["C1", "Leeds", "1.00"], ["C2", "", "2.00"]],
        "Policy P-2",
        [HEADER, ["C3", "York", "3.00"]],
    )
    records = read(
        doc,
        field("Policy", {"where": "above", "label": "Policy"}),
        field("Office", {"where": "filled_above", "cell": 2}),
    )
    assert values(records) == [("P-1", "Leeds"), ("P-1", "Leeds"), ("P-2", "York")]


def test_a_cell_that_points_elsewhere_takes_the_value_and_place_of_the_look_up():
    doc = document(
        [HEADER, ["C-1", "Leeds", "see ledger"], ["C-2", "York", "2.00"]],
        [["Ledger", "Amount"], ["C-2", "9.00"], ["c 1", "7.50"]],
    )
    ledger = {"where": "look_up", "key": "Claim", "lines": {"header": ["ledger", "amount"]}, "cell": 2}
    records = read(doc, field("Claim", {"cell": 1}), field("Paid", {"cell": 3}, ledger, type="number"))
    assert values(records) == [("C-1", "7.50"), ("C-2", "2.00")]
    assert records[0].cells["Paid"].start == doc.text.index("7.50")


def test_details_end_at_the_next_record():
    doc = document("Claim 1", "Claim 2", "Driver: Ann Roe")
    records = read(
        doc,
        field("Claim", {"part": r"(\d+)"}),
        field("Driver", {"where": "details", "label": "Driver"}),
        lines={"pattern": r"^Claim \d"},
    )
    assert values(records) == [("1", None), ("2", "Ann Roe")]
    assert records[1].end == doc.text.index("Roe") + 3


def test_a_section_gives_the_sign_and_an_archived_one_no_records():
    doc = document(
        "Deposits",
        [HEADER, ["C1", "", "1.00"]],
        "Withdrawals",
        [HEADER, ["C2", "", "2.00"]],
        "Archived",
        [HEADER, ["C3", "", "3.00"]],
    )
    sign = {"place": {"where": "above", "part": "^(Deposits|Withdrawals)$"}, "negative": "Withdrawals"}
    paid = field("Paid", {"cell": 3, "sign": sign}, type="number")
    assert values(read(doc, paid, lines={"header": HEADER, "until": "^Archived"})) == [("1.00",), ("-2.00",)]


@pytest.mark.parametrize("pattern", [r"(a)\1", r"(?=a)", "(", "a" * 501])
def test_a_pattern_that_could_take_more_than_linear_time_or_is_broken_is_refused(pattern):
    with pytest.raises(ValidationError):
        Recipe.model_validate({"kinds": [{"lines": {"pattern": pattern}, "fields": []}]})


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.lists(st.integers(-(10**7), 10**7).filter(bool), min_size=1, max_size=12))
def test_debit_and_credit_columns_give_back_each_signed_amount(cents):
    amounts = [Decimal(cent).scaleb(-2) for cent in cents]
    header = ["Text", "Debit", "Credit"]
    rows = [["Büro", f"{-a:,}", ""] if a < 0 else ["Büro", "", f"{a:,}"] for a in amounts]
    doc = document([header, *rows])
    amount = field("Amount", {"cell": 2, "sign": "negative"}, {"cell": 3}, type="number")
    cells = [record.cells["Amount"] for record in read(doc, amount, lines={"header": header})]
    assert [Decimal(cell.value) for cell in cells] == amounts
    assert [doc.text[cell.start : cell.end] for cell in cells] == [f"{abs(a):,}" for a in amounts]
