"""People's decisions, laid over the rule's result."""

from datetime import date

import pytest

from benchmarks.quarters.payments import payments
from benchmarks.quarters.unseen import deliveries
from tables.matching.engine.items import Decision, Limits
from tables.matching.engine.matcher import Matching, match
from tests.tables.matching.engine_items import booking, invoice, line, paid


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
