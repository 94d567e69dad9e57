from datetime import date
from decimal import Decimal
from itertools import count
from random import Random

import pytest

from benchmarks.quarters.orders import order_lines
from benchmarks.quarters.payments import payments
from benchmarks.quarters.scores import score
from benchmarks.quarters.unseen import deliveries, purchases, sales
from tables.matching.engine.items import Decision, Difference, Item, Limits, Tolerance, total
from tables.matching.engine.matcher import Matching, account_for, match
from tables.matching.engine.parties import Parties
from tables.matching.reasons import in_words
from tables.results.company_names import party_key
from tables.results.locales import formats_of

_keys = count()
NORTH = "Gerüstbau Nordhoff GmbH"


def invoice(number, amount, party=NORTH, day=date(2026, 10, 5), currency="EUR", **more):
    return Item(number, Decimal(amount), currency, day, party, number=number, **more)


def booking(text, amount, party="GERUESTBAU NORDHOFF", day=date(2026, 10, 20), currency="EUR", **more):
    return Item(f"b{next(_keys)}", Decimal(amount), currency, day, party, text=text, **more)


def line(text, quantity, price, order="B-17", **more):
    quantity, price = Decimal(quantity), Decimal(price)
    fields = {"text": text, "order": order, "quantity": quantity, "price": price, "party": NORTH} | more
    return Item(f"l{next(_keys)}", quantity * price, "EUR", **fields)


def paid(invoices, bookings, **more):
    groups = match("payments", invoices, bookings, **more).groups
    return [(group.status, [item.key for item in group.left], len(group.right)) for group in groups]


def words(group):
    return in_words(group.reasons, formats_of("en"))


@pytest.mark.parametrize(
    "text",
    [
        "RE-2026-0417",
        "re 2026 0417",
        "RE20260417Danke",
        "Rg.2026/417",
        "RE-2026-04 17 vom 5.10.26",
        "RE 26-0417",
    ],
)
def test_a_reference_is_found_however_it_is_spelled(text):
    invoices = [invoice("RE-2026-0416", "119.00"), invoice("RE-2026-0417", "119.00")]
    assert paid(invoices, [booking(text, "-119.00")]) == [("matched", ["RE-2026-0417"], 1)]


@pytest.mark.parametrize("text", ["RE-2025-0417", "RE-2026-0471"])
def test_a_booking_that_names_another_number_is_only_suggested(text):
    assert paid([invoice("RE-2026-0417", "119.00")], [booking(text, "-119.00")])[0][0] == "suggested"


def test_the_end_of_a_number_that_looks_like_an_amount_cites_its_invoice():
    invoices = [invoice("F.1590.26", "500.00"), invoice("F.1333.26", "500.00")]
    bookings = [booking("F.1590.26", "-500.00"), booking("1590.26 Kd 95848", "-500.00")]
    assert paid(invoices, bookings) == [("differs", ["F.1590.26"], 2)]
    assert paid(invoices, [booking("Miete 1590.26", "-1590.26")]) == []


def test_a_broken_number_is_no_date_of_an_impossible_year():
    invoices = [invoice("2026.04.0852", "80.00"), invoice("2026.04.0853", "80.00")]
    assert paid(invoices, [booking("RE 202 6.04.0852", "-80.00")]) == [("matched", ["2026.04.0852"], 1)]


@pytest.mark.parametrize(("day", "status"), [(date(2026, 9, 1), "suggested"), (date(2026, 10, 9), "matched")])
def test_a_stranger_who_cites_an_invoice_before_it_was_written_is_only_suggested(day, status):
    bookings = [booking("RE-2026-3027", "-49.00", "FACTORING SUED", day)]
    assert paid([invoice("RE-2026-3027", "49.00")], bookings)[0][0] == status


def test_a_customer_number_date_or_other_sellers_number_cites_nothing():
    invoices = [invoice("7712", "80.00"), invoice("2026", "81.00"), invoice("5530", "82.00", "Pohl AG")]
    assert paid(invoices, [booking("Kd-Nr. 7712 Miete 01.10.2026 5530", "-55.00")]) == []


@pytest.mark.parametrize(
    "shown",
    ["GERUESTBAU NORDHOFF GM", "GERUSTBAU NORDHOFF", "Nordhoff Gerüstb.", "GERUESTBAUNORDHOFF", "NORDHOFF"],
)
def test_a_name_is_recognised_as_banks_shorten_it(shown):
    parties = Parties([(NORTH, ""), ("Gerüstbau Nordhoffer KG", ""), ("Gerüstbau Süd", "")])
    assert parties.by_name(shown) >= {party_key(NORTH)}
    assert party_key("Gerüstbau Süd") not in parties.by_name(shown)


def test_a_name_is_found_in_the_text_where_the_statement_has_no_column_for_it():
    found = paid([invoice("9", "310.55")], [booking("Lastschrift Geruestb. Nordhoff Oktober", "-310.55", "")])
    assert found == [("matched", ["9"], 1)]


def test_two_invoices_that_fit_one_booking_are_rivals():
    found = paid([invoice("A-1", "50.00"), invoice("A-2", "50.00")], [booking("Danke", "-50.00")])
    assert found == [("suggested", ["A-1"], 1)]


@pytest.mark.parametrize(
    ("terms", "text", "status", "said"),
    [
        ({"discount": Decimal(2)}, "R-551", "matched", "A cash discount of 2 % (12.94) was taken."),
        ({}, "R-551 abzgl. Skonto", "matched", "was taken."),
        ({}, "R-551", "differs", "perhaps"),
        ({"discount": Decimal(0)}, "R-551 Skonto", "differs", "does not offer"),
        ({"discount": Decimal(2), "discount_until": date(2026, 10, 10)}, "R-551", "differs", "last day"),
    ],
)
def test_a_cash_discount_agrees_only_where_it_was_the_payers_right(terms, text, status, said):
    (group,) = match("payments", [invoice("R-551", "647.20", **terms)], [booking(text, "-634.26")]).groups
    assert (group.status, said in words(group)) == (status, True)
    assert group.differences == [Difference("amount", Decimal("647.20"), Decimal("634.26"))]


def test_a_credit_note_is_set_off_even_if_the_booking_does_not_name_it():
    invoices = [invoice("R-551", "5247.90"), invoice("G-7", "-297.53")]
    assert paid(invoices, [booking("R-551", "-4950.37")]) == [("matched", ["R-551", "G-7"], 1)]


def test_instalments_add_up_and_a_second_payment_does_not():
    invoices = [
        invoice("R-551", "900.00"),
        invoice("R-552", "70.00"),
        invoice("R-552b", "70.00", copy_of="R-552"),
    ]
    bookings = [
        booking("R-551", "-400"),
        booking("R-551", "-500"),
        booking("R552", "-70"),
        booking("R 552", "-70"),
    ]
    assert paid(invoices, bookings) == [("matched", ["R-551"], 2), ("differs", ["R-552", "R-552b"], 2)]
    assert "Paid twice: 70.00 too much." in words(match("payments", invoices, bookings).groups[1])


def test_round_amounts_that_add_up_are_only_suggested():
    assert paid([invoice("1", "500"), invoice("2", "300")], [booking("", "-800")])[0][0] == "suggested"
    assert paid([invoice("1", "500.17"), invoice("2", "300.41")], [booking("", "-800.58")])[0][0] == "matched"


def test_invoices_sent_and_received_are_paid_in_opposite_directions():
    invoices = [
        invoice("R-551", "70.00", buyer="Brack AG"),
        invoice("R-552", "71.00", buyer="Brack AG"),
        invoice("AR-1009", "90.00", "Brack AG", buyer="Tillmann KG"),
    ]
    bookings = [booking("R-551", "-70"), booking("R-552", "-71"), booking("AR-1009", "90", "TILLMANN")]
    assert [status for status, *_ in paid(invoices, bookings)] == ["matched"] * 3


def test_a_payment_that_came_back_leaves_the_invoice_open():
    bookings = [booking("R-551", "-70"), booking("Rücklastschrift R-551", "70")]
    (group,) = match("payments", [invoice("R-551", "70.00")], bookings).groups
    assert (group.status, "70.00 is still open" in words(group)) == ("differs", True)


def test_currencies_are_never_mixed():
    one, other = invoice("R-551", "70.00", currency="USD"), booking("R-551", "-70.00")
    together = Decision(frozenset([one.key]), frozenset([other.key]), together=True)
    outcome = match("payments", [one], [other], decisions=[together])
    assert (outcome.groups, outcome.notes[one].code) == ([], "other_currency")


def test_a_persons_decision_holds_wherever_all_its_rows_are_present():
    invoices, paying = [invoice("R-551", "70.00"), invoice("R-552", "30.00")], booking("R-551", "-70.00")
    made = Decision(frozenset(["R-551", "R-552"]), frozenset([paying.key]), together=True)
    assert paid(invoices, [paying], decisions=[made]) == [("differs", ["R-551", "R-552"], 1)]
    assert paid(invoices[:1], [paying], decisions=[made]) == [("matched", ["R-551"], 1)]
    assert paid(invoices, [paying], decisions=[Decision(made.left, made.right, together=False)]) == []


def decided(invoice, booking, together):
    return Decision(frozenset([invoice.key]), frozenset([booking.key]), together)


def pairs(outcome):
    return [(group.status, group.left, group.right) for group in outcome.groups]


def test_rows_that_a_decision_frees_get_new_suggestions():
    one, other = invoice("R-551", "70.00"), invoice("R-552", "70.00", day=date(2026, 10, 6))
    first, second = booking("", "-70.00"), booking("", "-70.00", day=date(2026, 10, 21))
    matching = Matching("payments", [one, other], [first, second], Limits())
    at_first = [("suggested", [one], [first]), ("suggested", [other], [second])]
    assert pairs(matching.outcome()) == at_first
    crossed = [("suggested", [one], [second]), ("suggested", [other], [first])]
    assert pairs(matching.outcome([decided(one, first, False)])) == crossed
    assert pairs(matching.outcome([decided(one, second, True)])) == [("matched", [one], [second]), crossed[1]]
    assert pairs(matching.outcome()) == at_first


def test_the_rest_of_a_firm_group_stays_firm_and_a_new_pair_is_only_suggested():
    one, other = invoice("R-551", "70.00"), invoice("R-552", "70.00")
    first, second = booking("R-551", "70.00"), booking("R-551", "70.00")
    outcome = match("payments", [one, other], [first, second], decisions=[decided(other, second, True)])
    assert pairs(outcome) == [("matched", [one], [first]), ("matched", [other], [second])]
    lone = booking("Danke", "-70.00")
    cited = booking("R-551", "-70.00")
    outcome = match("payments", [one], [cited, lone], decisions=[decided(one, cited, False)])
    assert (pairs(outcome), outcome.right_only) == ([("suggested", [one], [lone])], [cited])


@pytest.mark.parametrize(("kind", "generate"), [("payments", payments), ("order-lines", deliveries)])
def test_a_decision_matches_only_open_rows_again_and_accepting_moves_nothing(kind, generate):
    quarter, pools = generate(5, 600), []
    matching = Matching(kind, quarter.left, quarter.right, Limits())
    method, before = matching._method, matching.outcome()
    matching._method = method._replace(run=lambda pool: (pools.append(len(pool.left)), method.run(pool)))

    def on(group, together):
        return Decision(*(frozenset(i.key for i in side) for side in (group.left, group.right)), together)

    accepted = [on(group, True) for group in before.groups if group.status != "matched"]
    after = matching.outcome(accepted)
    assert sum(bool(group.decision) for group in after.groups) == len(accepted) > 0
    assert [each[1:] for each in pairs(after)] == [each[1:] for each in pairs(before)]
    assert not pools
    matching.outcome([on(before.groups[0], False)])
    assert 0 < pools[0] < len(quarter.left) / 10


def test_a_line_that_is_split_from_its_order_line_finds_the_next_best():
    billed = line("Gerüstrohr verz. 3 m", 4, "10.00")
    same, alike = line("Gerüstrohr verzinkt 3 m", 4, "10.00"), line("Gerüstrohr 3 m", 4, "10.00")
    outcome = match("order-lines", [billed], [same, alike], decisions=[decided(billed, same, False)])
    assert (pairs(outcome), outcome.right_only) == ([("suggested", [billed], [alike])], [same])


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


def test_any_two_tables_match_by_chosen_columns():
    def rows(side, *pairs):
        return [Item(f"{side}{i}", keys=(key,), values=(Decimal(v),)) for i, (key, v) in enumerate(pairs)]

    left = rows("l", ("007", 5), ("7", 5), ("X-1", 3), ("Hallenkran Ost", 1), (None, 1))
    right = rows("r", (Decimal(7), 10), ("x1", 4), ("Hallenkran Ost alt", 1), (None, 1))
    outcome = match("columns", left, right)
    assert [group.status for group in outcome.groups] == ["matched", "differs", "suggested"]
    assert (len(outcome.left_only), len(outcome.right_only)) == (1, 1)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    ("kind", "generate"),
    [
        *(("payments", each) for each in (payments, purchases, sales)),
        *(("order-lines", each) for each in (order_lines, deliveries)),
    ],
)
def test_generated_quarters_are_matched_rightly_and_accounted_for(kind, generate, seed):
    quarter, random = generate(seed, 300), Random(seed)
    result = score(quarter, match(kind, quarter.left, quarter.right))
    assert not result.wrong
    assert result.found.total() >= 0.98 * result.pairs.total()
    assert result.firm.total() >= 0.85 * result.found.total()

    split = [
        Decision(frozenset(one), frozenset(other), False)
        for one, other, *_ in random.sample(quarter.truth, 40)
    ]
    joined = [
        Decision(frozenset([one.key]), frozenset([other.key]), True)
        for one, other in zip(random.sample(quarter.left, 20), random.sample(quarter.right, 20), strict=True)
    ]
    outcome = match(kind, quarter.left, quarter.right, decisions=split + joined)
    grouped = [item.key for group in outcome.groups for item in group.left + group.right]
    keys = grouped + [item.key for item in outcome.left_only + outcome.right_only]
    assert sorted(keys) == sorted(item.key for item in quarter.left + quarter.right)
    for group in outcome.groups:
        assert words(group)
        assert len({item.currency for item in group.left + group.right}) == 1
        left, right = ({item.key for item in side} for side in (group.left, group.right))
        if group.status != "suggested" and not group.decision:
            assert any(left <= one and right <= other for one, other, *_ in quarter.truth)
        assert (
            group.status == "suggested"
            or group.decision
            or not any(left & each.left and right & each.right for each in split)
        )
    sums = account_for(outcome)
    for side, items in (("left", quarter.left), ("right", quarter.right)):
        euros = total([item for item in items if item.currency == "EUR"])
        assert sum(amount for place, amount in sums.items() if place[:2] == ("EUR", side)) == euros


NUMBERED = [("1098", "500.00"), ("1099", "300.00"), ("1100", "200.00"), ("1101", "300.00")]


@pytest.mark.parametrize(
    "text", ["RE 1098/99/00", "RE 1098,99,00", "RE 1098 + 99 + 100", "1098 bis 1100", "Rechnungen 1098-1100"]
)
def test_shortened_lists_and_ranges_are_spelled_out(text):
    found = paid([invoice(*each) for each in NUMBERED], [booking(text, "-1000")])
    assert found == [("matched", ["1098", "1099", "1100"], 1)]


@pytest.mark.parametrize("text", ["Auftrag 1098 Rechnung 1100", "1098 1100"])
def test_a_number_that_the_amount_does_not_bear_out_settles_nothing(text):
    assert paid([invoice(*each) for each in NUMBERED], [booking(text, "-200")]) == [("matched", ["1100"], 1)]


@pytest.mark.parametrize(("text", "amount"), [("Anzahlung Auftrag 1098", "-77"), ("RE 1098 1100", "-190.17")])
def test_neither_an_order_number_nor_a_list_that_is_hardly_paid_is_firm(text, amount):
    assert paid([invoice(*each) for each in NUMBERED], [booking(text, amount)])[0][0] == "suggested"


def test_a_mistyped_number_leaves_the_invoice_that_it_names_to_its_own_payment():
    invoices = [invoice("R-1012", "70.10"), invoice("R-1021", "93.40")]
    found = paid(invoices, [booking("R-1012", "-70.10"), booking("R-1012", "-93.40")])
    assert found == [("matched", ["R-1012"], 1), ("suggested", ["R-1021"], 1)]


@pytest.mark.parametrize(
    ("text", "status"), [("Rechnung 400/2026", "suggested"), ("RE 400", "suggested"), ("RE 399", "matched")]
)
def test_a_number_before_its_year_is_told_from_its_neighbour(text, status):
    assert paid([invoice("399/2026", "70")], [booking(text, "-70")])[0][0] == status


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


def test_a_return_that_names_only_the_counter_keeps_the_invoice_from_agreeing():
    bookings = [booking("2600417", "-70"), booking("Rückgabe RE 417", "70")]
    assert paid([invoice("2600417", "70.00")], bookings) == [("suggested", ["2600417"], 2)]


@pytest.mark.parametrize(("text", "status"), [("Kassenzeichen 1273", "suggested"), ("Rg. 1273", "matched")])
def test_a_short_number_in_a_strangers_booking_must_be_called_an_invoices(text, status):
    assert paid([invoice("1273", "47.60")], [booking(text, "-47.60", "Stadtkasse")])[0][0] == status
