"""The words of payslips, for the reader and the checks alike."""

from functools import lru_cache

from extraction.document.cells import Source
from extraction.kinds import kind_of
from extraction.plan import Condition, Plan
from extraction.vocabulary import keys_of, lexicon
from parsing.values import totals

SIDES = frozenset({"earnings", "deductions"})
_OPENING = 3000


@lru_cache(maxsize=4096)
def pay_words(text: str) -> frozenset[str]:
    """The entries of the vocabulary's section `pay` that a label holds."""
    return frozenset(lexicon("pay").found(keys_of(text)))


def side_topic(plan: Plan) -> Condition | None:
    """In "all deductions", the planner takes the word for the topic of any lines."""
    topics = (one for one in plan.row_conditions if one.operator == "about" and not one.negated)
    for topic in topics:
        named = {lexicon("pay").exact(keys_of(word)) for word in topic.text.split(",")}
        if named <= SIDES and not topic.otherwise:
            return topic
    return None


def sides_asked(plan: Plan) -> frozenset[str]:
    """ "Deductions" are one side, and "items" both."""
    topic = side_topic(plan)
    named = pay_words(topic.text if topic else plan.record) & SIDES
    return named or (SIDES if kind_of(plan) == "line" else frozenset())


def is_payslip(source: Source) -> bool:
    """An invoice for payroll services says "Lohnabrechnung" too, but has no deductions and no net pay."""
    said = lexicon("pay").found(keys_of(source.text[:_OPENING]))
    return "deductions" in said and len(said & {"payslip", "gross", "net"}) > 1


def is_pay_sum(label: str) -> bool:
    """ "Gross pay" and "Total taxes" are sums. "Income tax" is an item here, unlike on an invoice."""
    if pay_words(label) & {"gross", "net"}:
        return True
    return totals.opens_with_total(label) and not totals.is_tax(label.split()[0])
