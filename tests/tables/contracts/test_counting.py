"""Deadlines from a contract's terms: worked cases, and random ones against a count day by day."""

import random
from datetime import date, timedelta

import pytest

from extraction.document import contract_terms as terms
from extraction.llm.contract_questions import FORMS
from extraction.plan import Column, Plan
from extraction.planning.deadlines import with_deadlines
from tables.formulas.deadlines import Contract
from tables.formulas.values import NoValue

DAY = timedelta(days=1)


def worked_out(start, term, renewal, notice, today=date(2027, 1, 2)):
    """The term's end and the last day, or for each the reason why there is none."""

    def given(value):
        def get():
            if value in (None, "?"):
                raise NoValue("unreadable" if value else "empty")
            return value

        return get

    def attempt(ask):
        try:
            first = date.fromisoformat(start) if start not in (None, "?") else start
            return str(ask(Contract(given(first), given(term), given(renewal), today)))
        except NoValue as missing:
            return missing.code

    return attempt(Contract.term_end), attempt(lambda contract: contract.notice_deadline(given(notice)))


CASES = """
2024-03-01|twelve months from 1 March 2024|further periods of twelve months|45 days|2027-02-28|2027-01-14
2017-08-01|bis 31.07.2027|um jeweils fünf Jahre|spätestens sechs Monate vor Ablauf|2027-07-31|2027-01-31
|unbefristet||drei Monate zum Quartalsende|endless|2027-03-31
2023-04-01|three (3) years|12 months each time|six months|2027-03-31|2027-09-30
2025-02-10|2 Jahre|unbefristet|1 Monat, jederzeit|2027-02-09|2027-01-09
2024-02-10|2 Jahre|unbefristet|1 Monat|endless|any_day
2025-03-15|2 years|indefinite|3 months to the end of a quarter|2027-03-14|2027-03-31
2020-06-15|indefinite||6 weeks to the end of a contract year|endless|2027-05-03
|unbefristet|keine|4 Wochen zum 15. oder zum Monatsende|endless|2027-01-03
2020-01-01|4 years and 6 months|once by 5 years, then 2 years each time|90 days|2029-06-30|2029-04-01
2024-01-01|1 Jahr|3-mal um 1 Jahr|1 Monat|2027-12-31|ends_by_itself
2024-01-01|1 Jahr|4-mal um 1 Jahr|1 Monat|2027-12-31|2027-11-30
2020-01-01|3 years|none|3 months|ended|ended
2026-01-01|3 years|||2028-12-31|ends_by_itself
2026-01-01|5 Jahre|keine|3 Monate zum Jahresende|2030-12-31|terms_differ
2026-01-01|5 Jahre||3 Monate|2030-12-31|terms_differ
?|36 Monate|jeweils 6 Monate|2 Monate|start_on_event|start_on_event
2020-01-01|until the project is accepted||1 month|on_event|on_event
2026-01-01|2 Jahre|abhängig von einer Option|6 Monate|2027-12-31|on_event
2026-01-01|2 years|1 year|30 business days|2027-12-31|unclear_term
2026-01-01|2 years|1 year|3 months for the tenant, 6 months for the landlord|2027-12-31|unclear_term
2026-01-01|2 years|two periods of 1 year|1 month|2027-12-31|unclear_term
2026-01-01|verlängert um 3 Jahre|1 Jahr|1 Monat|unclear_term|unclear_term
2026-01-01|1,5 Jahre|1 Jahr|1 Monat|unclear_term|unclear_term
2026-03-15|2 years|1 year|3 months to the end of a month|2028-03-14|terms_differ
2026-01-01|2 years from 1 March 2026|1 year|1 month|two_starts|two_starts
2026-01-01|until 03/04/2028|1 year|1 month|on_event|on_event
"""


@pytest.mark.parametrize("case", CASES.strip().splitlines())
def test_a_deadline_is_counted_or_says_why_not(case):
    *given, end, deadline = (each or None for each in case.split("|"))
    assert worked_out(*given) == (end, deadline)


def _is_over(first, last, months, days, *, whole_first_day):
    """Whether a period from `first` has run out with the day `last`, by §§ 187, 188 BGB."""
    if days:
        return (last - first).days + whole_first_day >= days
    passed = (last.year - first.year) * 12 + last.month - first.month
    following = last + DAY
    if whole_first_day and first.day == 1:
        return passed + (following.day == 1) >= months
    return passed > months or (
        passed == months and (last.day + whole_first_day >= first.day or following.day == 1)
    )


def _counted(start, term, renewal, notice, every, today):
    """Walks through the calendar, and asks of each day whether something ends on it."""
    exits, ends, first, length, day = [], [], start, term, start
    while len([each for each in exits if each > today + timedelta(days=400)]) < 1:
        if length and _is_over(first, day, *length, whole_first_day=True):
            ends.append(day)
            first, length = day + DAY, renewal
        is_anchor = every and (day + DAY).day == 1 and day.month % every == 0
        if (is_anchor and not length) if every else day in ends[-1:]:
            exits.append(day)
        day += DAY

    def reached(day):
        return next((end for end in exits if _is_over(day, end, *notice, whole_first_day=False)), None)

    day = today
    while reached(day + DAY) == reached(today):
        day += DAY
    return str(next((end for end in ends if end >= today), "endless")), str(day)


def test_random_terms_agree_with_a_count_day_by_day():
    rng = random.Random(19)
    anchors = {
        0: "",
        1: "zum Monatsende",
        3: "zum Quartalsende",
        6: "zum Halbjahresende",
        12: "zum Jahresende",
    }

    def words(length):
        return f"{length[0]} Monate" if length[0] else f"{length[1]} days"

    def some_day(year):
        first = date(year, rng.randint(1, 12), 1)
        return first + DAY * rng.choice([-3, -2, -1, 0, 0, rng.randint(1, 27)])

    for _ in range(400):
        start, today = some_day(rng.randint(2023, 2028)), some_day(rng.randint(2027, 2028))
        term, renewal, notice = (
            rng.choice([(rng.randint(1, most), 0)] * 3 + [(0, rng.randint(7, 180))]) for most in (48, 24, 12)
        )
        every = rng.choice([0, 0, 0, 1, 3, 6, 12])
        texts = words(term), "unbefristet" if every else words(renewal), f"{words(notice)} {anchors[every]}"
        expected = _counted(start, term, None if every else renewal, notice, every, today)
        assert worked_out(str(start), *texts, today) == expected, (start, texts, today)


@pytest.mark.parametrize("language", FORMS)
def test_every_form_that_a_model_is_told_to_use_is_understood(language):
    for role, forms in FORMS[language].items():
        assert len({getattr(terms, f"parse_{role}")(form) for form in forms}) == len(forms)


@pytest.mark.parametrize(
    ("value", "quoted", "holds"),
    [
        ("3 Monate zum Quartalsende", "mit dreimonatiger Frist zum Ende eines Kalendervierteljahres", True),
        ("120 days", "one hundred twenty (120) days' notice", True),
        ("6 Monate zum Jahresende", "mit einer Frist von einem halben Jahr zum Jahresende", True),
        ("3 months", "three months to the end of a quarter", False),
        ("3 months", "three weeks", False),
        ("6 months", "three months before the end of the term", False),
    ],
)
def test_a_short_form_needs_its_figures_in_its_quotes(value, quoted, holds):
    assert terms.is_borne_out("notice", value, quoted) == holds


@pytest.mark.parametrize(
    "name", ["Notice deadline", "Last day to cancel", "Nächster Kündigungstermin", "Spätestens kündigen bis"]
)
def test_a_deadline_is_known_by_its_name_and_gets_its_inputs(name):
    plan = with_deadlines(
        Plan(unit="document", record="Vertrag", columns=[Column(name=name), Column(name="Laufzeit")])
    )
    assert (
        plan.columns[0].formula == "notice_deadline([Start of term]; [Laufzeit]; [Renewal]; [Notice period])"
    )
    assert with_deadlines(plan) == plan
    bills = Plan(unit="document", record="invoice", columns=[Column(name=name)])
    assert with_deadlines(bills) == bills
