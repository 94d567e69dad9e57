"""Invoices against bookings."""

from datetime import date
from decimal import Decimal

import pytest

from tables.matching.engine.items import Decision, Difference
from tables.matching.engine.matcher import match
from tables.matching.engine.parties import Parties
from tables.results.company_names import party_key
from tests.tables.matching.engine_items import NORTH, booking, invoice, paid, words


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


def test_a_return_that_names_only_the_counter_keeps_the_invoice_from_agreeing():
    bookings = [booking("2600417", "-70"), booking("Rückgabe RE 417", "70")]
    assert paid([invoice("2600417", "70.00")], bookings) == [("suggested", ["2600417"], 2)]


@pytest.mark.parametrize(("text", "status"), [("Kassenzeichen 1273", "suggested"), ("Rg. 1273", "matched")])
def test_a_short_number_in_a_strangers_booking_must_be_called_an_invoices(text, status):
    assert paid([invoice("1273", "47.60")], [booking(text, "-47.60", "Stadtkasse")])[0][0] == status
