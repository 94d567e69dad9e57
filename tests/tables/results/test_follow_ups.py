"""Follow-ups in the chat, the summary and saved tables go by corrected values."""

from dataclasses import replace
from decimal import Decimal

import pytest

from tables.results import edit_actions
from tables.results.access import open_table
from tables.results.loader import table_of
from tables.results.models import Edit
from tables.results.paging import page_of
from tables.results.sort_filter import Arrangement
from tables.results.sums import sums_of
from tables.saving import save_answer
from tests.support.asking import Chat, invoice
from tests.support.factories import drain, make_collection
from tests.tables.results.tables import ENGLISH

REQUEST = "Liste alle Rechnungspositionen mit Beschreibung, Betrag, Lieferant und Rechnungsdatum"


@pytest.fixture
def chat(member):
    files = {
        "a.md": invoice("Desk", "Lamp", date="2024-12-30"),
        "b.md": invoice("Chair", date="2024-05-02"),
        "c.md": invoice("Cable", date="2025-02-03", seller="Borg AG"),
    }
    make_collection(member, files)
    return Chat.of(member)


def correct(member, findings, name, text, at=0):
    (column,) = [each for each in findings.plan.columns if each.name == name]
    row = table_of(findings).rows[at]
    edit_actions.correct_cell(
        actor=member, findings=findings, row=row, column=column, text=text, formats=ENGLISH
    )


def shown(findings):
    table = table_of(findings)
    total = sum(each.certain for each in sums_of(table, table.rows).sums if each.column.name == "Betrag")
    return [row.cells["Beschreibung"].value + "?" * row.uncertain for row in table.rows], total


def test_a_follow_up_on_years_goes_by_the_corrected_date(member, chat):
    correct(member, chat.ask(REQUEST).findings, "Rechnungsdatum", "2025-01-02")
    assert shown(chat.ask("nur 2025").findings) == (["Desk", "Lamp", "Cable"], 30)
    earlier = chat.ask("nur 2024")
    assert shown(earlier.findings) == (["Chair"], 10)
    assert earlier.summary.counts.endswith("1 Zeile")
    chat.ask("nur 2025")
    findings = chat.ask("füge die Menge hinzu").findings
    assert [row.cells["Menge"].value for row in table_of(findings).rows] == ["1"] * 3
    saved = save_answer(actor=member, findings=replace(findings, so_far=True), title="2025")
    drain()
    findings = open_table(member, saved.pk).findings
    assert shown(findings) == (["Desk", "Lamp", "Cable"], 30)
    edit_actions.undo(actor=member, findings=findings, edit_id=Edit.objects.get().pk)
    assert shown(findings) == (["Cable"], 10)


@pytest.mark.parametrize(
    ("name", "text", "follow_up", "expected"),
    [
        ("Betrag", "900.50", "nur Positionen über 500", (["Desk"], Decimal("900.50"))),
        ("Betrag", "900.50", "nur Positionen unter 500", (["Lamp", "Chair", "Cable"], 30)),
        ("Beschreibung", "Monitor", "nur Positionen mit „Monitor“", (["Monitor"], 10)),
        ("Beschreibung", "Monitor", "nur Positionen mit „Desk“", ([], 0)),
        ("Beschreibung", "Monitor", "ohne Monitor", (["Monitor?", "Lamp", "Chair", "Cable"], 30)),
        ("Beschreibung", "Monitor", "nur Desk", (["Monitor?", "Lamp?", "Chair?", "Cable?"], 0)),
        ("Lieferant", "Borg AG", "nur von Borg", (["Desk", "Lamp", "Cable"], 30)),
        ("Lieferant", "Borg AG", "nur von Acme", (["Chair"], 10)),
    ],
)
def test_other_conditions_go_by_corrected_values_too(member, chat, name, text, follow_up, expected):
    correct(member, chat.ask(REQUEST).findings, name, text)
    assert shown(chat.ask(follow_up).findings) == expected


def test_rows_that_are_corrected_out_of_their_tables_year_stay_in_view_and_leave_its_sum(member, chat):
    chat.ask(REQUEST)
    findings = chat.ask("nur 2024").findings
    correct(member, findings, "Rechnungsdatum", "2025-01-02")
    assert shown(findings) == (["Desk?", "Lamp?", "Chair"], 10)
    edit_actions.check_rows(actor=member, findings=findings, keys=[table_of(findings).rows[0].key])
    assert shown(findings) == (["Desk", "Lamp?", "Chair"], 20)


def test_a_filter_finds_a_corrected_text_and_no_longer_the_one_that_was_read(member, chat):
    findings = chat.ask(REQUEST).findings
    correct(member, findings, "Beschreibung", "Monitor")
    for field in ("q", "f-0"):
        for word, expected in (("monitor", ["Monitor"]), ("desk", [])):
            page = page_of(findings, Arrangement.from_query({field: word}), ENGLISH, offset=0, limit=9)
            assert [row.cells["Beschreibung"].value for row in page.rows] == expected


def test_the_summary_counts_the_rows_of_the_table(member, chat):
    answered = chat.ask("List every line item with Description and Amount")
    findings, rows = answered.findings, table_of(answered.findings).rows
    edit_actions.reject_rows(actor=member, findings=findings, keys=[row.key for row in rows[:2]])
    cells = {"Description": rows[0].cells["Description"]}
    edit_actions.add_row(actor=member, findings=findings, document=rows[2].document, cells=cells)
    assert len(table_of(findings).kept_rows) == 3
    assert answered.summary.counts == "3 documents read · 3 rows · 2 rejected"
