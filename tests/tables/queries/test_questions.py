import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from extraction.plan import Column, Plan
from tables.queries.questions import TableQuestion, question_in

PLAN = Plan(
    unit="record",
    record="invoice line",
    columns=[
        Column(name="Description"),
        Column(name="Menge", type="number"),
        Column(name="Amount", type="number"),
    ],
)
SUM, SELLER, DAY = [("sum", "Amount")], ("", "document_seller"), "document_date"
TOP = {"descending": True, "top": 5}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("sum per vendor and month", {"figures": SUM, "groups": [SELLER, ("month", DAY)]}),
        ("Summe pro Lieferant und Monat", {"figures": SUM, "groups": [SELLER, ("month", DAY)]}),
        ("Wie hoch ist der Gesamtbetrag je Quartal?", {"figures": SUM, "groups": [("quarter", DAY)]}),
        ("What is the total?", {"figures": SUM}),
        ("monthly totals in 2025", {"figures": SUM, "groups": [("month", DAY)], "year": (2025, DAY)}),
        ("Summe pro Lieferant im Jahr 2025", {"figures": SUM, "groups": [SELLER], "year": (2025, DAY)}),
        ("Summe pro Jahr", {"figures": SUM, "groups": [("year", DAY)]}),
        ("average quantity by year", {"figures": [("avg", "Menge")], "groups": [("year", DAY)]}),
        ("min and max amount", {"figures": [("min", "Amount"), ("max", "Amount")]}),
        ("highest amount per vendor", {"figures": [("max", "Amount")], "groups": [SELLER]}),
        ("Anzahl pro Lieferant", {"figures": [("count", "")], "groups": [SELLER]}),
        ("How many invoices per vendor?", {"figures": [("count", "source")], "groups": [SELLER]}),
        ("amount per invoice", {"figures": SUM, "groups": [("", "source")]}),
        ("top 5", {"order": "Amount", **TOP}),
        ("top five by quantity", {"order": "Menge", **TOP}),
        ("die 5 günstigsten Positionen", {"order": "Amount", "top": 5}),
        ("top 5 vendors", {"figures": SUM, "groups": [SELLER], "order": "", **TOP}),
        ("sortiert nach Datum absteigend", {"order": DAY, "descending": True}),
        ("nach Betrag sortieren", {"order": "Amount"}),
        ("sort by description", {"order": "Description"}),
    ],
)
def test_a_question_to_the_table_is_understood(text, expected):
    assert question_in(text, PLAN) == TableQuestion(**expected)


@pytest.mark.parametrize(
    "text",
    [
        *(
            "",
            "only 2024",
            "add the total",
            "amount",
            "thanks",
            "5",
            "top 0",
            "sum and max date",
            "only max 500",
            "also the total",
            "sum of hardware per vendor",
        ),
        *("List all invoices sorted by date", "List all line items sorted by amount", "sum per cost centre"),
        *("sum of all invoices per vendor", "List all invoices with number, date, seller and total"),
    ],
)
def test_anything_else_is_left_to_the_planner(text):
    assert question_in(text, PLAN) is None


def test_net_or_gross_alone_names_its_amount():
    columns = [Column(name=name, type="number") for name in ("Bruttobetrag", "Nettobetrag")]
    plan = Plan(unit="document", record="Rechnung", columns=columns)
    assert question_in("Summe Netto je Lieferant", plan).figures == [("sum", "Nettobetrag")]
    assert question_in("average gross", plan).figures == [("avg", "Bruttobetrag")]
    assert question_in("Summe brutto", PLAN) is None


def test_a_ranking_refines_the_question_before_it():
    earlier = question_in("sum per vendor", PLAN)
    assert question_in("top 5", PLAN, earlier) == TableQuestion(figures=SUM, groups=[SELLER], order="", **TOP)


WORDS = "sum count max top 5 2025 per by sorted month vendor amount date invoices lines and latest descending"


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(st.sampled_from(WORDS.split()), max_size=6))
def test_any_question_has_something_to_select(words):
    question = question_in(" ".join(words), PLAN)
    assert question is None or question.figures or question.order
