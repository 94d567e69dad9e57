"""Says in words how the built-in planner understood a request."""

from django.utils.dates import MONTHS
from django.utils.translation import gettext, gettext_noop

from extraction.kinds import kind_of
from extraction.notes import word_value
from extraction.plan import Condition, Plan
from extraction.planning.request.parts import Names
from extraction.roles import DATES, role_of

_COMPARISONS = {
    "eq": gettext_noop("%(subject)s is %(values)s"),
    "ne": gettext_noop("%(subject)s is not %(values)s"),
    "gt": gettext_noop("%(subject)s over %(values)s"),
    "gte": gettext_noop("%(subject)s at least %(values)s"),
    "lt": gettext_noop("%(subject)s under %(values)s"),
    "lte": gettext_noop("%(subject)s at most %(values)s"),
}
_DATE_COMPARISONS = {
    "gt": gettext_noop("%(subject)s after %(values)s"),
    "gte": gettext_noop("%(subject)s from %(values)s on"),
    "lt": gettext_noop("%(subject)s before %(values)s"),
    "lte": gettext_noop("%(subject)s up to %(values)s"),
}


def describe_plan(plan: Plan, *, with_model: bool = False) -> str:
    """A few sentences in the active language. They hold the user's words as plain text."""
    kind = kind_of(plan)
    params = {"record": plan.record, "columns": ", ".join(column.name for column in plan.columns)}
    sentences = [gettext("One row per %(record)s, with the columns %(columns)s.") % params]
    documents = [_clause(condition) for condition in plan.document_conditions]
    documents += [_either([Names(plan.language)[kind] for kind in plan.kinds])] if plan.kinds else []
    if plan.selection.folders:
        documents.append(gettext("in the folder %(values)s") % {"values": _either(plan.selection.folders)})
    if documents:
        sentences.append(gettext("Documents: %(conditions)s.") % {"conditions": "; ".join(documents)})
    if firm := [_clause(one) for one in plan.row_conditions if with_model or one.operator != "about"]:
        sentences.append(gettext("Rows: %(conditions)s.") % {"conditions": "; ".join(firm)})
    for condition in plan.row_conditions:
        if condition.operator == "about" and not with_model:
            sentences.append(_topic(condition, kind) % {"words": condition.text})
    return " ".join(sentences)


def _day(value: str) -> str:
    if value.startswith("--"):
        return gettext("%(month)s of any year") % {"month": MONTHS[int(value[2:])]}
    return value


def _either(values: list[str]) -> str:
    word = gettext("or")
    return f" {word} ".join(values)


def _clause(condition: Condition) -> str:
    return _either([_one_clause(one) for one in condition.alternatives()])


def _one_clause(condition: Condition) -> str:
    if condition.operator == "about":
        return condition.text
    if condition.operator in _COMPARISONS:
        is_date = role_of(condition.subject) in DATES
        wording = (_DATE_COMPARISONS if is_date else {}).get(
            condition.operator, _COMPARISONS[condition.operator]
        )
        values = [_day(value) if is_date else word_value(value) for value in condition.values]
        return gettext(wording) % {
            "subject": condition.subject,
            "values": f"{_either(values)} {condition.currency}".strip(),
        }
    words = _either([gettext("“%(words)s”") % {"words": value} for value in condition.values])
    params = {"subject": condition.subject or gettext("the text"), "values": words}
    if condition.operator == "lacks":
        return gettext("%(subject)s does not contain %(values)s") % params
    if condition.whole_words:
        return gettext("%(subject)s contains %(values)s as whole words") % params
    return gettext("%(subject)s contains %(values)s") % params


def _topic(condition: Condition, kind: str) -> str:
    if condition.negated:
        return gettext(
            "Without a model, only the words are looked for: a match means that “%(words)s” does not occur, "
            "not that the subject is absent."
        )
    if kind == "section":
        return gettext(
            "Sections that hold “%(words)s” are listed; without a model, those that use other words "
            "are not found."
        )
    return gettext(
        "Rows that hold “%(words)s” match; without a model, the others cannot be judged and are marked "
        "uncertain."
    )
