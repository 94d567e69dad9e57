"""A file with several invoices, from the request to sums, corrections and SQL."""

import pytest

from tables.results import edit_actions
from tables.results.as_json import as_json
from tables.results.loader import table_of
from tables.results.locales import browser_formats
from tests.extraction.test_parts import FIRST, SECOND, as_html, mail_with, page
from tests.support.asking import Chat, scripted
from tests.support.factories import make_collection
from tests.support.reading_model import ScriptedReader
from tests.tables.queries.test_answering import result

CREDIT = page("Talbrück AG", "GS-3", 20, "Gutschrift", "05.01.2026")


@pytest.fixture
def chat(member):
    files = {"mail.eml": mail_with(*map(as_html, (FIRST, SECOND, CREDIT))), "re-2.html": as_html(SECOND)}
    make_collection(member, files)
    return Chat.of(member)


def test_sums_credit_notes_repeats_and_sql_go_by_part(chat):
    table = table_of(chat.ask("Alle Positionen mit Betrag und Rechnungsbetrag").findings)
    shown = as_json(table)
    assert [row.get("part") for row in shown["rows"]] == [1, 2, 3, None]
    assert [total["value"] for total in shown["sums"]] == ["330.00", "330.00"]
    assert [len(row.warnings) for row in table.rows] == [0, 1, 0, 1]
    numbers = result(chat.ask("SELECT document_number FROM result")).rows
    assert numbers == [["RE-1"], ["RE-2"], ["GS-3"]]
    assert len(shown["documents"]) == 2


def test_invoices_are_counted_and_not_files(chat):
    chat.ask("Alle Positionen")
    assert result(chat.ask("Wie viele Rechnungen?")).rows == [[3]]


def test_a_year_selects_the_parts_of_that_year(chat):
    assert chat.ask("Alle Rechnungen aus 2026").values("Rechnungsnummer") == ["GS-3"]


def test_a_correction_of_a_documents_own_value_stays_in_its_part(chat, member):
    findings = chat.ask("Alle Positionen mit Betrag und Rechnungsnummer").findings
    row, column = table_of(findings).rows[0], findings.plan.columns[-1]
    edit_actions.correct_cell(
        actor=member, findings=findings, row=row, column=column, text="X-1", formats=browser_formats()
    )
    assert [row.cell(column).value for row in table_of(findings).rows] == ["X-1", "RE-2", "GS-3", "RE-2"]


def test_a_model_reads_each_part_on_its_own(chat, model):
    model.respond = scripted(ScriptedReader(columns={"description": "Bezeichnung", "amount": "Betrag"}))
    rows = table_of(chat.ask().findings).rows
    found = [(row.part, row.cells["Amount"].value, row.identity.number) for row in rows]
    assert found == [
        (1, "100.00", "RE-1"),
        (2, "250.00", "RE-2"),
        (3, "20.00", "GS-3"),
        (0, "250.00", "RE-2"),
    ]
