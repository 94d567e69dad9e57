"""A choice column holds one of its choices or nothing, whichever reader fills it."""

from functools import partial

import pytest

from extraction.llm.reader import MemoryLayouts, Options
from extraction.llm.reader import read_document as read_with_model
from extraction.plan import Column, Plan
from extraction.rules.part_readings import read_in_parts
from extraction.rules.reader import read_document
from tests.extraction.llm.documents import invoice, lines_plan, table_reader, text_document
from tests.extraction.rules.documents import document

STATUS = Column(name="Status", choices=["paid", "partly paid", "überfällig"])


def cells(doc, plan, reader=read_document, name="Status"):
    return [record.cells[name] for record in read_in_parts(doc, plan, reader).records]


def outcomes(found):
    return [cell.value or (cell.reason and cell.reason.code) for cell in found]


def claims(header, *texts):
    lines = [f"Claim;{header};Amount", *(f"C-{n};{text};{n}0.50" for n, text in enumerate(texts, 1))]
    columns = [Column(name="Claim"), STATUS, Column(name="Amount", type="number")]
    return document("Claims", lines), Plan(unit="record", record="claim", columns=columns)


def test_a_printed_column_gives_its_choices_in_their_own_spelling_and_nothing_else():
    doc, plan = claims("Status", "PAID", "Ueberfaellig", "pending", "partly paid in May", "not paid")
    found = cells(doc, plan)
    assert outcomes(found) == ["paid", "überfällig", "no_choice", "partly paid", "no_choice"]
    assert doc.text[found[0].start : found[0].end] == "PAID"
    assert found[2].reason.subject == "pending"


def test_without_such_a_column_a_choice_is_found_in_its_own_row():
    texts = ("was paid in May", "partly paid", "unpaid", "not yet paid", "paid, then überfällig")
    doc, plan = claims("Remark", *texts)
    found = cells(doc, plan)
    assert outcomes(found) == ["paid", "partly paid", None, None, "several_choices"]
    assert doc.text[found[0].start : found[0].end] == "paid"


@pytest.mark.parametrize(
    ("text", "choices", "expected"),
    [
        ("Office lease\nThe parties agree as follows.", ["Lease", "Licence"], "Lease"),
        ("The parties agree as follows.", ["Lease", "Licence"], None),
        ("Status: B\nA tenant pays.", ["A", "B"], "B"),
        ("A tenant pays no rent.", ["A", "B", "yes", "no"], None),
    ],
)
def test_a_documents_choice_must_be_printed_in_it(text, choices, expected):
    plan = Plan(unit="document", record="document", columns=[Column(name="Status", choices=choices)])
    assert outcomes(cells(text_document(text), plan)) == [expected]


@pytest.fixture
def reader(model):
    return partial(read_with_model, model=model, options=Options(), layouts=MemoryLayouts())


@pytest.mark.parametrize(("said", "expected"), [("Paid", "paid"), ("settled", "no_choice")])
def test_a_model_is_told_the_choices_and_held_to_them(server, reader, said, expected):
    answer = {"basis": "derived", "quotes": ["We received your money"], "line": 1, "values": [said]}
    server.queue({"fields": {"status": answer}})
    plan = Plan(unit="document", record="letter", columns=[STATUS])
    (cell,) = cells(text_document("We received your money."), plan, reader)
    assert outcomes([cell]) == [expected]
    assert cell.value is None or (cell.verified and cell.quotes[0].start == 0)
    assert "partly paid" in str(server.requests[0])


def test_a_model_sorts_copied_rows_whose_printed_words_are_no_choices(server, reader):
    said = {"5": "goods", "6": "Service", "7": "rodent"}
    entries = [{"column": "description", "lines": n, "value": v, "quotes": []} for n, v in said.items()]
    server.respond = table_reader(additions=lambda _: entries)
    plan = lines_plan(Column(name="Description", choices=["goods", "service"]), columns=("Amount",))
    found = cells(invoice(), plan, reader, "Description")
    assert outcomes(found) == ["goods", "service", "no_choice"]
    assert "Laptop" in found[0].quotes[0].text
