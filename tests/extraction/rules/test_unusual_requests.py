"""Wordings that rule something out, give alternatives or an order, or start anew."""

import pytest

from extraction.kinds import kind_of
from extraction.planning.description import describe_plan
from tests.extraction.rules.documents import ask, document, invoice, rows
from tests.extraction.rules.test_planner import names, planned, spoken


@pytest.mark.parametrize(
    ("request_", "conditions"),
    [
        ("Alle Positionen außer von Acme", ["Verkäufer ne Acme"]),
        ("Alle Rechnungen, die nicht von Acme oder Orbit sind", ["Verkäufer ne Acme|Orbit"]),
        ("All items except those from Acme", ["Seller ne Acme"]),
        ("All invoices not in CHF", ["Currency ne CHF"]),
        ("Alle Positionen ohne Gutschriften", ["Gutschrift not about Gutschrift"]),
        ("Rechnungen von November bis Januar 2025", ["Datum gte 2024-11-01", "Datum lte 2025-01-31"]),
        ("Rechnungen zwischen Januar und Februar 2025", ["Datum eq 2025-01|2025-02"]),
    ],
)
def test_what_is_ruled_out_is_not_selected(request_, conditions):
    plan = planned(request_)
    assert (spoken(plan.document_conditions), plan.row_conditions, plan.selection.terms) == (
        conditions,
        [],
        [],
    )


def test_a_seller_that_is_ruled_out_is_skipped_and_all_others_stay():
    assert ask(invoice(), "Alle Positionen außer von Acme").skipped.code == "contradicts"
    others = ask(invoice(), "Alle Positionen außer von Orbit")
    assert [record.match for record in others.records] == ["yes"] * 3


def test_credit_notes_can_be_left_out():
    credit = document("# Gutschrift 4", ["Artikel;Menge;Betrag", "Kabel;1;5,00"])
    assert ask(credit, "Alle Positionen ohne Gutschriften").skipped
    assert len(ask(invoice(), "Alle Positionen ohne Gutschriften").records) == 3


def test_and_below_opens_a_second_comparison_where_a_number_follows():
    assert spoken(planned("All items above £50 and below £200").row_conditions) == [
        "Amount gt 50",
        "Amount lt 200",
    ]
    assert spoken(planned("All items of £50 and below").row_conditions) == ["Amount lte 50"]


def test_one_of_two_comparisons_joined_by_or_will_do():
    request = "All line items with a quantity over 5 or a unit price over 500"
    assert rows(ask(invoice(), request, "Description")) == [["Hardware-Wartung"], ["Kabel"]]
    assert "quantity over 5 or unit price over 500" in describe_plan(planned(request))


@pytest.mark.parametrize("request_", ["Die 10 teuersten Positionen", "Alle Positionen sortiert nach Betrag"])
def test_an_order_is_neither_a_topic_nor_a_column(request_):
    plan = planned(request_)
    assert plan.rank.column == "Betrag"
    assert plan.model_copy(update={"rank": None}) == planned("Alle Positionen")


@pytest.mark.parametrize(
    ("request_", "kind"), [("jetzt alle Rechnungen", "invoice"), ("Now list all contracts", "contract")]
)
def test_all_of_another_record_is_a_new_request(request_, kind):
    plan = planned(request_, previous=planned("Alle Positionen über 100 EUR"))
    assert (kind_of(plan), plan.row_conditions) == (kind, [])


def test_a_column_for_something_is_a_column():
    plan = planned("Can you add a column for the supplier?", previous=planned("All items with amount"))
    assert (names(plan), plan.row_conditions) == ("Description, amount, supplier", [])


def test_a_word_after_about_stays_a_topic_though_a_seller_is_called_so():
    plan = planned("Alle Positionen zu Hardware", is_seller=lambda words: True)
    assert ([c.text for c in plan.row_conditions], plan.document_conditions) == (["Hardware"], [])


@pytest.mark.parametrize(
    "request_",
    [
        "Extract all line items from the attached invoice",
        "List all line items from the uploaded files",
        "Extrahiere alle Positionen aus den hochgeladenen Rechnungen",
    ],
)
def test_how_the_files_came_here_is_no_condition(request_):
    plan = planned(request_)
    assert (plan.row_conditions, plan.document_conditions, plan.selection.terms) == ([], [], [])


def test_an_unknown_adjective_before_the_documents_is_no_seller():
    assert planned("All items from the scanned invoices").document_conditions == []


@pytest.mark.parametrize(
    ("request_", "months"),
    [
        ("All items from last month", "2026-04"),
        ("Alle Positionen aus dem letzten Quartal", "2026-01|2026-02|2026-03"),
        ("All items from this quarter", "2026-04|2026-05|2026-06"),
        ("Alle Positionen der letzten 5 Monate", "2025-12|2026-01|2026-02|2026-03|2026-04|2026-05"),
    ],
)
def test_recent_periods_are_counted_from_today(request_, months):
    plan = planned(request_)
    assert (["|".join(c.values) for c in plan.document_conditions], plan.row_conditions) == ([months], [])


def test_a_term_or_a_comparison_will_do():
    assert len(rows(ask(invoice(), 'Alle Positionen mit "Kabel" oder über 500 EUR'))) == 3
    assert rows(ask(invoice(), 'Alle Positionen über 900 EUR oder mit "Kabel"', "Bezeichnung")) == [["Kabel"]]
