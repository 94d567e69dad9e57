"""Billed lines against orders and prices."""

from decimal import Decimal

import pytest

from tables.matching.engine.items import Difference, Item, Limits, Tolerance
from tables.matching.engine.matcher import match
from tests.tables.matching.engine_items import line


def test_billed_lines_add_up_and_differ_in_quantity_and_price():
    ordered = [
        line("Rohr 40x40x3", 100, "6.80"),
        line("Rohr 40x40x4", 10, "7"),
        line("Blech 2 mm", 40, "62.50"),
    ]
    billed = [
        *(line("ROHR 40 x 40 x 3", 60, "6.80", order) for order in ("B 17", "Ihre Bestellung B-0017")),
        line("Rohr 40x40x4", 10, "7.35"),
        line("Blech 2 mm", 40, "62.50", number="R-1"),
        line("Blech 2 mm (Retoure)", -4, "62.50", "", corrects="R 1"),
        line("Fracht", 1, "85"),
        line("Rohr 40x40x3", 5, "6.80", "B-18"),
    ]
    outcome = match("order-lines", billed, ordered)
    assert [(group.status, len(group.left), group.differences) for group in outcome.groups] == [
        ("differs", 2, [Difference("quantity", 120, 100)]),
        ("differs", 1, [Difference("price", Decimal("7.35"), 7)]),
        ("matched", 2, []),
    ]
    assert [outcome.notes[item].code for item in outcome.left_only] == ["not_ordered", "unknown_order"]


@pytest.mark.parametrize(
    ("tolerance", "status"),
    [
        ({"percent": 5}, "matched"),
        ({"amount": "0.35"}, "matched"),
        ({"percent": 5, "amount": "0.3"}, "differs"),
    ],
)
def test_a_price_must_be_within_each_tolerance(tolerance, status):
    agreed = Item("p", text="Rohr", article="A-100", price=Decimal(7))
    limits = Limits(amount=Tolerance(**tolerance))
    (group,) = match("order-lines", [line("Tube", 10, "7.35", article="a100")], [agreed], limits).groups
    assert group.status == status


def test_a_description_that_may_mean_another_thing_is_only_suggested():
    (group,) = match(
        "order-lines", [line("Türgriff Edelstahl links", 1, 9)], [line("Türgriff Edelstahl rechts", 1, 9)]
    ).groups
    assert group.status == "suggested"


@pytest.mark.parametrize(
    ("billed", "ordered"),
    [
        ("Arbeitshandschuh Nitril puderfrei Größe L", "Arbeitshandschuh Nitril puderfrei Größe M"),
        ("Sechskantschraube unverzinkt", "Sechskantschraube verzinkt"),
        ("Sechskantschraube M8x10", "Sechskantschraube M10x8"),
    ],
)
def test_one_letter_a_negation_or_the_order_of_sizes_may_make_another_thing(billed, ordered):
    (group,) = match("order-lines", [line(billed, 1, 9)], [line(ordered, 1, 9)]).groups
    assert group.status == "suggested"


@pytest.mark.parametrize(
    ("text", "article", "status"),
    [
        ("Rohr", "88120034", "matched"),
        ("Rohr", "A-101", "suggested"),
        ("Tube, your item no. A-100", "", "matched"),
    ],
)
def test_a_sellers_own_article_number_is_no_other_article(text, article, status):
    billed, ordered = line(text, 1, 9, article=article), line("Rohr", 1, 9, article="A-100")
    assert match("order-lines", [billed], [ordered]).groups[0].status == status


def test_a_price_of_a_supplier_who_billed_nothing_is_only_suggested():
    agreed = Item("p", party="Preisliste Herbst", article="A-100", price=Decimal(9))
    assert (
        match("order-lines", [line("Rohr", 1, 9, "", article="A-100")], [agreed]).groups[0].status
        == "suggested"
    )
