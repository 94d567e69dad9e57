from contextlib import suppress
from datetime import date

import pytest
from django.utils import translation
from hypothesis import given, settings
from hypothesis import strategies as st

from extraction.kinds import kind_of
from extraction.planning.description import describe_plan
from extraction.planning.request.doubts import NotUnderstood
from extraction.planning.rule_planner import asks_to_reconcile, plan_request, request_language


def planned(request, **options):
    return plan_request(request, today=date(2026, 5, 1), **options)


def spoken(conditions):
    return [f"{c.subject} {'not ' * c.negated}{c.operator} {'|'.join(c.values)}".strip() for c in conditions]


def names(plan):
    return ", ".join(column.name for column in plan.columns)


def test_a_condition_at_the_end_of_a_long_message_counts():
    plan = planned("List all line items" + ", please" * 2400 + " over 500 EUR")
    assert spoken(plan.row_conditions) == ["Amount gt 500"]


def test_a_topic_a_year_and_a_seller_each_go_to_their_place():
    plan = planned("Finde alle Rechnungspositionen zu Hardware auf den Rechnungen 2025 von Acme")
    assert (plan.unit, plan.language, names(plan)) == (
        "record",
        "de",
        "Bezeichnung, Menge, Einzelpreis, Betrag",
    )
    assert [(c.operator, c.text) for c in plan.row_conditions] == [("about", "Hardware")]
    assert spoken(plan.document_conditions) == ["Datum eq 2025", "Verkäufer eq Acme"]
    assert (plan.selection.years, plan.selection.terms) == ([2025], ["Acme"])


@pytest.mark.parametrize(
    ("request_", "kind", "columns"),
    [
        ("List every line item with quantity and amount", "line", "Description, quantity, amount"),
        (
            "Extract the lines (item, qty, amount excl. VAT) from all invoices",
            "line",
            "item, qty, amount excl. VAT",
        ),
        (
            "Alle Posten. Spalten: Bezeichnung, Kostenstelle, Betrag",
            "line",
            "Bezeichnung, Kostenstelle, Betrag",
        ),
        ("Welche Laptops haben wir bestellt?", "line", "Bezeichnung, Menge, Einzelpreis, Betrag"),
        ("One row per invoice: number, date, seller, total", "invoice", "number, date, seller, total"),
        ("Liste Datum und Gesamtbetrag aller Belege auf", "invoice", "Datum, Gesamtbetrag"),
        (
            "All contracts with parties, governing law and term of notice",
            "contract",
            "parties, governing law, term of notice",
        ),
        ("Alle Mitarbeiter mit Name, Abteilung und Eintrittsdatum", "row", "Name, Abteilung, Eintrittsdatum"),
        ("Zeige alle Kündigungsklauseln in den Verträgen", "section", "Abschnitt, Überschrift, Fundstelle"),
        (
            'Alle Paragraphen zu "Miete" mit Nummer und Überschrift',
            "section",
            "Nummer, Überschrift, Fundstelle",
        ),
    ],
)
def test_record_and_columns_come_from_the_users_words(request_, kind, columns):
    plan = planned(request_)
    assert (kind_of(plan), names(plan)) == (kind, columns)


def test_given_columns_keep_their_names_and_order_and_get_types():
    plan = planned("Alle Rechnungspositionen", columns=["Nettobetrag", "Rechnungsdatum", "Farbe"])
    assert [(c.name, c.type, c.per_document) for c in plan.columns] == [
        ("Nettobetrag", "number", False),
        ("Rechnungsdatum", "date", True),
        ("Farbe", "text", False),
    ]


@pytest.mark.parametrize(
    ("request_", "on_rows", "on_documents"),
    [
        ("alle Positionen über 1.250,50 EUR von acme", ["Betrag gt 1250.50"], ["Verkäufer eq acme"]),
        ("items between 100 and 1,000 dollars", ["Amount gte 100", "Amount lte 1000"], []),
        ("Positionen über 2000 Euro", ["Betrag gt 2000"], []),
        ("Positionen mit Menge über 10 und 19 % MwSt", ["Menge gt 10", "Steuersatz eq 19"], []),
        ("line items with a unit price of $50 or more", ["unit price gte 50"], []),
        ("Positionen auf Rechnungen über 500 €", [], ["Rechnungsbetrag gt 500"]),
        ('Positionen, deren Bezeichnung "Kabel 2025" enthält', ["Bezeichnung contains Kabel 2025"], []),
        ("Positionen außer Versand", ["not about Versand"], []),
        ("Acme's invoices from 2023 to 2025", [], ["Date gte 2023", "Date lte 2025", "Seller eq Acme"]),
        ("all Acme invoices of last year", [], ["Date eq 2025", "Seller eq Acme"]),
        ("Rechnungen seit März 2024", [], ["Datum gte 2024-03-01"]),
        ("Rechnungen vom 01.03.2024 bis 30.06.2024", [], ["Datum gte 2024-03-01", "Datum lte 2024-06-30"]),
        ("invoices in Q2 2025", [], ["Date eq 2025-04|2025-05|2025-06"]),
        ("invoices due before 2025-04-01", [], ["Due date lt 2025-04-01"]),
        ("Positionen von Acme und Nord & Süd KG", [], ["Verkäufer eq Acme|Nord & Süd KG"]),
        ("Positionen der Rechnung RE-2025-0042", [], ["contains RE-2025-0042"]),
        ("Verträge mit Acme", [], ["contains Acme"]),
        (
            "Paragraphen des HGB, deren Überschrift „Frist“ enthält",
            ["Überschrift contains Frist"],
            ["Titel eq HGB"],
        ),
        ("Which contracts lack an audit clause?", ["not about audit"], []),
        ('Which contracts do not contain "audit"?', ["lacks audit"], []),
    ],
)
def test_conditions_on_rows_are_apart_from_those_on_documents(request_, on_rows, on_documents):
    plan = planned(request_)
    assert (spoken(plan.row_conditions), spoken(plan.document_conditions)) == (on_rows, on_documents)


def test_a_condition_never_becomes_a_column():
    assert names(planned("Alle Positionen, nur Hardware, mit Rabatt über 5 %")) == names(
        planned("Alle Positionen")
    )


@pytest.mark.parametrize(
    ("request_", "folder"),
    [
        ("Rechnungen im Ordner 2025", "2025"),
        ('invoices in the folder "Old Mail"', "Old Mail"),
        ("Rechnungen unter ein/2025", "ein/2025"),
    ],
)
def test_a_folder_is_neither_a_year_nor_a_term(request_, folder):
    plan = planned(request_)
    assert (plan.selection.folders, plan.selection.years, plan.row_conditions) == ([folder], [], [])


@pytest.mark.parametrize(
    "request_", ["", "Hallo, wie geht es dir?", "Thanks!", "What is the capital of France?"]
)
def test_talk_asks_for_no_records(request_):
    assert planned(request_) is None
    assert planned(request_, previous=planned("Alle Positionen")) is None


def test_follow_ups_change_only_what_they_name():
    first = plan = planned("List all line items over 100 EUR from Acme in 2025")
    for request in (
        "add the VAT rate",
        "only 2024",
        "only those over 500",
        "remove the quantity",
        "also 2023",
    ):
        plan = planned(request, previous=plan)
    assert names(plan) == "Description, Unit price, Amount, VAT rate"
    assert spoken(plan.row_conditions + plan.document_conditions) == [
        "Amount gt 500",
        "Seller eq Acme",
        "Date eq 2024|2023",
    ]
    assert (plan.selection.years, plan.selection.terms) == ([2023, 2024], ["Acme"])
    assert first.selection.years == [2025]


def test_a_new_request_forgets_the_previous_plan():
    assert planned("Alle Rechnungen", previous=planned("Positionen von Acme")) == planned("Alle Rechnungen")


def test_the_language_is_the_requests_own_where_it_shows_one():
    assert request_language('Alle Zeilen mit "the end of the line"', "en") == "de"
    assert request_language("every line item", "de") == "en"
    assert request_language("2024", "de") == "de"


@pytest.mark.parametrize(
    ("request_", "reconciles"),
    [
        ("Gleiche die Rechnungen mit den Bestellungen ab", True),
        ("Match the invoices against the delivery notes", True),
        ("Compare the two contracts", True),
        ("Alle Positionen ab 500 EUR", False),
        ('Alle Paragraphen mit "Vergleich"', False),
        ("Alle Paragraphen zum Vergleich", False),
    ],
)
def test_a_request_to_reconcile_is_told_apart(request_, reconciles):
    assert asks_to_reconcile(request_) is reconciles


def test_the_description_says_how_the_request_was_understood():
    with translation.override("de"):
        words = describe_plan(planned("Alle Positionen zu Hardware über 1500 EUR von Acme seit 2024"))
    assert "Datum ab 2024; Verkäufer ist Acme" in words
    assert "Betrag über 1.500 EUR" in words
    assert "„Hardware“" in words


WORDS = """alle von über und mit ohne nur Positionen Rechnungen Paragraphen Menge Acme's
    500 € % 2025 bis Q4 März " „ , : .
    ( # / - add of the not 0 1.000 Ordner zwischen Hardware- § & H4 ersten Quartal ß İ"""


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(st.lists(st.sampled_from(WORDS.split()), max_size=10), st.booleans())
def test_any_wording_gives_a_plan_with_columns_or_a_reason_or_none(words, follow_up):
    with suppress(NotUnderstood):
        plan = planned(" ".join(words), previous=planned("Alle Positionen") if follow_up else None)
        assert plan is None or (plan.columns and describe_plan(plan))


def test_one_booking_is_the_same_record_as_many():
    one, many = (
        plan_request(f"List {words}", columns=["Amount"]) for words in ("every booking", "all bookings")
    )
    assert (one.record, one.row_conditions) == (many.record, [])
