"""Months, relative dates and ranks in a request, and what the planner says that it cannot do."""

from datetime import date

import pytest

from extraction.planning.commands import sql_in
from extraction.planning.request.doubts import NotUnderstood
from extraction.planning.rule_planner import plan_request
from tests.extraction.rules.documents import ask, document, invoice, rows


def planned(request):
    return plan_request(request, today=date(2027, 1, 2))


@pytest.mark.parametrize(
    ("request_", "expected"),
    [
        ("All invoices from March", "Date eq --03"),
        ("Rechnungen im 4. Quartal", "Datum eq --10 --11 --12"),
        ("Rechnungen aus März und April 2026", "Datum eq 2026-03 2026-04"),
        ("Invoices from Q4 of last year", "Date eq 2026-10 2026-11 2026-12"),
        ("All invoices since November", "Date gte 2026-11-01"),
        ("All invoices from August Storck KG", "Seller eq August Storck KG"),
        ("Rechnungen von Jan Meier", "Verkäufer eq Jan Meier"),
        ("Invoices due in the next 30 days", "Due date gte 2027-01-02; Due date lte 2027-02-01"),
        ("Rechnungen, die bis 15. Januar fällig sind", "Fälligkeitsdatum lte 2027-01-15"),
        ("Rechnungen fällig vor heute", "Fälligkeitsdatum lt 2027-01-02"),
        ("Overdue invoices", "Due date lt 2027-01-02"),
        ("Invoices older than 90 days", "Date lt 2026-10-04"),
        ("Rechnungen von letzter Woche", "Datum gte 2026-12-21; Datum lte 2026-12-27"),
        ("Last month's invoices", "Date eq 2026-12"),
    ],
)
def test_a_period_is_a_condition_on_a_date(request_, expected):
    plan = planned(request_)
    conditions = (" ".join([one.subject, one.operator, *one.values]) for one in plan.document_conditions)
    assert ("; ".join(conditions), plan.row_conditions, plan.unit) == (expected, [], "document")


def test_a_month_without_a_year_is_that_month_of_any_year():
    assert ask(invoice(), "All invoices from January").records
    assert ask(invoice(), "All invoices from March").skipped


@pytest.mark.parametrize(
    ("request_", "rank"),
    [
        ("The 3 most expensive line items", ("Amount", True, 3)),
        ("Die fünf kleinsten Rechnungen 2026", ("Rechnungsbetrag", False, 5)),
        ("Show me the largest invoice from Acme", ("Invoice total", True, 1)),
        ("Top 10 items by quantity", ("Quantity", True, 10)),
        ("Die letzten 5 Rechnungen", ("Datum", True, 5)),
        ("Alle Rechnungen sortiert nach Datum absteigend", ("Datum", True, 0)),
    ],
)
def test_a_rank_has_a_column_a_direction_and_a_length(request_, rank):
    plan = planned(request_)
    assert (tuple(dict(plan.rank).values()), plan.row_conditions) == (rank, [])


def test_tax_rates_in_a_list_are_columns():
    plan = planned("Alle Rechnungen mit Netto, USt 19 % und USt 7 %")
    assert ([column.name for column in plan.columns], plan.row_conditions) == (
        ["Netto", "USt 19 %", "USt 7 %"],
        [],
    )


@pytest.mark.parametrize(
    ("request_", "words"),
    [
        ("Which invoices are unpaid?", "unpaid"),
        ("Invoices from last summer", "last summer"),
        ("Invoices for the next 30 days", "next 30 days"),
        ("Contracts expiring in 2027", "expiring"),
        ("Rechnungen mit Zahlungsziel 30 Tage", "30 Tage"),
        ("Top 5 suppliers", "suppliers"),
        ("The 3 largest contracts", "3 largest"),
    ],
)
def test_what_is_not_understood_is_named(request_, words):
    with pytest.raises(NotUnderstood, match=words):
        planned(request_)


def test_sql_is_told_from_a_request_that_begins_with_select():
    assert sql_in("select * from invoices") == "select * from invoices"
    assert sql_in("```sql\nSELECT a FROM b\n```") == "SELECT a FROM b"
    assert sql_in("Select all invoices from March") is None


def test_rows_with_dates_of_their_own_are_chosen_by_them():
    trips = document("Datum: 02.04.2025", ["Datum;Ziel;Fahrer", "28.02.2025;Bonn;Ott", "03.03.2025;Ulm;Pohl"])
    assert rows(ask(trips, "Alle Einträge im März 2025", "Datum,Ziel,Fahrer")) == [
        ["2025-03-03", "Ulm", "Pohl"]
    ]
