"""A row for each document, and conditions on documents."""

import pytest

from extraction.plan import Condition
from tests.extraction.llm.documents import (
    codes,
    document_plan,
    invoice,
    lines_plan,
    table_reader,
    text_document,
)
from tests.support.reading_model import ScriptedReader, printed, worked_out

FILLER = "\n".join(f"Clause {number} says nothing that matters to anyone here." for number in range(80))
START = 'This Agreement is made on 1 March 2020 (the "Effective Date") by Acme Inc. and Birch LLC.'
TERM = "It ends three years after the Effective Date."
SMALL = {"context_tokens": 3000}
RECEIPT = "CORNER SHOP\nDATE: 11/01/2019\nTEA\t8.00\n"
RECEIPT += "SUBTOTAL\t8.00\nGST 6%\t0.48\nTOTAL\t8.48\nCASH\t10.00\nCHANGE\t1.52"


def where(words, answer):
    """Answers only in the windows that show these words."""
    return lambda lines: next((answer(line.number) for line in lines if words in line.text), None)


@pytest.fixture
def cell(read, without_rules):
    def cell(text, name, kind, answer):
        key = name.lower()
        return (
            read(text_document(text), document_plan(**{name: kind}), {"fields": {key: answer}})
            .records[0]
            .cells[name.replace("_", " ")]
        )

    return cell


def test_a_receipt_costs_one_call_and_its_values_keep_their_labels(read, server, without_rules):
    reader = ScriptedReader(fields={"date": r"DATE: (\S+)", "total": r"^TOTAL\t(\S+)"})
    (record,) = read(text_document(RECEIPT), document_plan(Date="date", Total="number"), reader).records
    found = [(cell.value, cell.text, cell.header, cell.verified) for cell in record.cells.values()]
    assert found == [("2019-01-11", "11/01/2019", "DATE", True), ("8.48", "8.48", "TOTAL", True)]
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("name", "line", "value"),
    [
        ("Total", 7, "10.00"),
        ("Total", 4, "8.00"),
        ("Total", 3, "8.00"),
        ("Total", 5, "0.48"),
        ("Total", 6, "8.49"),
        ("Total", 2, "2019"),
        ("Net_total", 6, "8.48"),
    ],
)
def test_another_number_of_the_receipt_is_no_verified_total(cell, name, line, value):
    assert not cell(RECEIPT, name, "number", printed(line, value)).verified


def test_a_due_date_is_no_verified_invoice_date(cell):
    text = "Invoice date: 1 May 2025\nDue date: 31 May 2025"
    assert not cell(text, "Invoice_date", "date", printed(2, "31 May 2025")).verified


@pytest.mark.parametrize(
    ("formula", "value", "verified"),
    [
        ("2020-03-01 + 3 years", "2023-03-01", True),
        ("2020-03-01 + 3 years - 1 day", "2023-02-28", True),
        ("2020-03-01 + 4 years", "2024-03-01", False),
        ("2020-04-01 + 3 years", "2023-04-01", False),
        ("2023-03-01", "2023-03-01", False),
    ],
)
def test_code_works_out_a_date_and_verifies_what_went_in(cell, formula, value, verified):
    found = cell(f"{START}\n{TERM}", "Expiry", "date", worked_out(formula, TERM))
    assert (found.value, found.basis, found.verified) == (value, "derived", verified)
    assert not verified or [quote.text for quote in found.quotes] == [TERM, "1 March 2020"]


def test_a_date_may_start_from_one_that_another_window_found(read):
    doc = text_document(f"{FILLER}\n{TERM}\n{FILLER}\n{START}")
    fields = {
        "start": r"made on (.*?) \(",
        "expiry": where(TERM, lambda _: worked_out("{start} + 3 years", TERM)),
    }
    found = read(doc, document_plan(Start="date", Expiry="date"), ScriptedReader(fields=fields), **SMALL)
    cell = found.records[0].cells["Expiry"]
    assert (cell.value, cell.verified, len(cell.quotes)) == ("2023-03-01", True, 2)


def test_an_answer_that_is_no_date_is_kept_as_text(cell):
    found = cell(
        "It runs until terminated.", "Expiry", "date", worked_out("perpetual", "runs until terminated")
    )
    assert (found.value, found.text, found.verified) == (None, "perpetual", True)


@pytest.mark.parametrize("quotes", [[], ["Acme may audit the books"]])
def test_a_yes_without_a_quote_that_code_finds_is_unverified(cell, quotes):
    found = cell(START, "Audit", "boolean", worked_out("yes", *quotes))
    assert (found.value, found.verified) == (True, False)


def test_windows_merge_into_one_row(read, server):
    late = "Acme and Cedar GmbH may audit. The law of Texas applies."
    doc = text_document(f"{START}\nThe law of Ohio applies.\n{FILLER}", f"{FILLER}\n{late}")

    def parties(lines):
        last = next((line.number for line in lines if line.text == late), None)
        answer = printed(last, "Acme", "Cedar GmbH") if last else printed(1, "Acme Inc.", "Birch LLC")
        return answer | {"basis": "list"}

    fields = {
        "parties": parties,
        "law": lambda lines: where("Texas", lambda n: printed(n, "Texas"))(lines) or printed(2, "Ohio"),
        "audit": where(late, lambda _: worked_out("yes", "Cedar GmbH may audit")),
    }
    plan = document_plan(Parties="text", Law="text", Audit="boolean", Insurance="boolean", Fee="number")
    (record,) = read(doc, plan, ScriptedReader(fields=fields), **SMALL).records
    parties, law, audit, insurance, fee = record.cells.values()
    assert len(server.requests) > 2
    assert (parties.value, parties.verified, len(parties.quotes)) == (
        ["Acme Inc.", "Birch LLC", "Cedar GmbH"],
        True,
        3,
    )
    assert (law.value, [(other.value, other.page) for other in law.conflicts]) == ("Ohio", [("Texas", 2)])
    assert (audit.value, audit.verified, audit.page) == (True, True, 2)
    assert (insurance.value, insurance.quotes, fee.basis) == (False, [], "empty")


def test_not_found_is_said_only_after_a_full_read(read):
    lacking = Condition(text="without audit rights", operator="eq", subject="Audit", values=["false"])
    plan = document_plan({"row_conditions": [lacking]}, Audit="boolean")
    readings = [
        read(text_document(FILLER), plan, ScriptedReader()),
        read(text_document(FILLER), plan, ScriptedReader(), full_read_characters=2000),
        read(text_document(FILLER, unread=True), plan, ScriptedReader()),
    ]
    found = [(r.records[0].cells["Audit"].value, r.records[0].match, r.partial) for r in readings]
    assert found == [(False, "yes", False), (None, "uncertain", True), (None, "uncertain", False)]
    assert codes(readings[2]) == ["unread_pages"]


def test_of_a_long_document_the_opening_and_the_likeliest_parts_are_read(read, server):
    doc = text_document("\n".join([START, *[FILLER] * 8, "Birch may hold audits yearly.", *[FILLER] * 8]))
    reader = ScriptedReader(fields={"audit": where("audits", lambda _: worked_out("yes", "may hold audits"))})
    reading = read(doc, document_plan(Audit="boolean"), reader, full_read_characters=4000)
    assert (reading.partial, reading.records[0].cells["Audit"].value) == (True, True)
    assert len(server.requests) <= 4
    assert not read(doc, document_plan(Audit="boolean"), reader, full_read_characters=None).partial


def test_one_window_that_quotes_a_clause_outweighs_those_that_miss_it(read):
    plan = document_plan({"row_conditions": [Condition(text="lacks an audit clause")]}, Title="text")

    def condition(lines):
        return ("no", "may audit") if any("audit" in line.text for line in lines) else ("yes", "")

    having = read(
        text_document(f"{FILLER}\nBirch may audit."), plan, ScriptedReader(condition=condition), **SMALL
    )
    lacking = read(text_document(FILLER), plan, ScriptedReader(condition=condition), **SMALL)
    assert ((having.records, having.dropped), lacking.records[0].match) == (([], 1), "yes")


@pytest.mark.parametrize(
    ("ruling", "matches"),
    [
        (("yes", "Acme Ltd"), {"uncertain"}),
        (("no", "Acme Ltd"), set()),
        (("no", ""), {"uncertain"}),
        (("no", "Someone Else Ltd"), {"uncertain"}),
        (("unsure", ""), {"uncertain"}),
    ],
)
def test_only_a_contradiction_skips_a_document(read, ruling, matches):
    plan = lines_plan(
        document_conditions=[Condition(text="from Birch", operator="eq", subject="seller", values=["Birch"])]
    )
    reading = read(invoice(), plan, table_reader(condition=lambda _: ruling))
    assert {record.match for record in reading.records} == matches
    assert (reading.skipped and reading.skipped.params) == (
        None if matches else {"condition": "from Birch", "found": "Acme Ltd"}
    )
    assert codes(reading) == (["condition_unconfirmed"] if "uncertain" in matches else [])


@pytest.mark.parametrize(("year", "rows"), [("2025", 3), ("2024", 0)])
def test_code_compares_the_documents_date(read, year, rows):
    dated = Condition(text=f"dated {year}", operator="eq", subject="date", values=[year])
    reading = read(
        invoice(), lines_plan(document_conditions=[dated]), table_reader(fields={"date": "date: (.*)"})
    )
    assert [record.match for record in reading.records] == ["yes"] * rows
    assert rows or reading.skipped.params["found"] == "3 March 2025"


def test_a_formula_given_as_printed_is_not_taken_for_its_first_date(cell):
    found = cell(f"{START}\n{TERM}", "Expiry", "date", printed(1, "2020-03-01 + 3 years"))
    assert (found.value, found.verified) == ("2023-03-01", False)


@pytest.mark.parametrize(
    ("other", "conflicts"), [("State of Virginia", []), ("West Virginia", ["West Virginia"])]
)
def test_a_longer_form_of_a_value_is_no_conflict_but_another_name_is(cell, other, conflicts):
    found = cell(f"The law of Virginia applies.\nOr {other}.", "Law", "text", printed(1, "Virginia", other))
    assert [rival.value for rival in found.conflicts] == conflicts


def test_the_wording_of_a_clause_may_run_over_a_page_break(read):
    doc = text_document(
        "Neither party may assign this\nPage 1 of 2", "Agreement without the consent of the other."
    )
    wording = "Neither party may assign this Agreement without the consent of the other."
    (record,) = read(doc, document_plan(Wording="text"), {"fields": {"wording": printed(1, wording)}}).records
    assert (record.cells["Wording"].value, record.cells["Wording"].verified) == (wording, True)


@pytest.mark.parametrize(
    ("label", "notes"), [("Invoice date", []), ("Delivery date", ["unverified", "other_header"])]
)
def test_a_date_that_the_model_misses_on_an_invoice_comes_from_the_rules(read, label, notes):
    doc = text_document(f"Birch LLC\nINVOICE\nInvoice no. R-17\n{label}: 3 March 2025\nTotal: 80.00 EUR")
    reader = ScriptedReader(fields={"total": r"^Total: (\S+)"})
    reading = read(doc, document_plan(Invoice_date="date", Total="number"), reader)
    assert [cell.value for cell in reading.records[0].cells.values()] == ["2025-03-03", "80.00"]
    assert codes(reading) == notes
