"""Checks and tidies the columns that people define."""

import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any

from django.utils.translation import gettext as _

from extraction.kinds import kind_of_noun, kinds_in
from extraction.plan import MOST_CHOICES, Column, Plan
from extraction.planning.deadlines import with_deadlines
from extraction.roles import OF_DOCUMENT, meaning_of, type_of
from parsing.values.text_search import fold
from tables.following.creation import LONGEST_TEXT, check_plan
from tables.formulas.program import check_percentages, programs_for
from tenants.errors import Refusal

FIELDS = ("name", "type", "description", "choices", "formula", "per_document")
# Unlike the other values of a whole document, these also stand in each row of many lists.
_OFTEN_IN_ROWS = {"iban", "currency", "address", "title"}


def _tidy(text: str) -> str:
    words = unicodedata.normalize("NFC", " ".join(text.split()))
    return "".join(filter(str.isprintable, words)).strip()


def column_from(given: Mapping[str, Any], plan: Plan, earlier: Column | None = None) -> Column:
    """What is not given stays as it was or, in a new column, follows from its name."""
    column = Column.model_validate((earlier.model_dump() if earlier else {}) | dict(given))
    column.name, column.description = _tidy(column.name), _tidy(column.description)
    column.formula = _tidy(column.formula)
    column.choices = list(dict.fromkeys(filter(None, map(_tidy, column.choices))))
    # A browser takes dots in an address for a step upwards.
    if not all(part.strip(".") for part in column.name.split("/") if part) or not column.name.strip("/"):
        raise Refusal(_("Each column needs a name of its own."))
    if "type" not in given and (column.choices or not earlier):
        column.type = "text" if column.choices else type_of(column.name)
    if "per_document" not in given and not earlier:
        role, _basis, exact = meaning_of(column.name)
        of_bill = kind_of_noun(plan.record) == "line" and exact and role in OF_DOCUMENT - _OFTEN_IN_ROWS
        column.per_document = of_bill
    if column.choices and (column.formula or column.type != "text"):
        raise Refusal(_("Only a column of text that has no formula can have choices."))
    if len(column.choices) > MOST_CHOICES or any(len(each) > LONGEST_TEXT for each in column.choices):
        message = _("A column may have %(count)s choices of up to %(length)s characters.")
        raise Refusal(message % {"count": MOST_CHOICES, "length": LONGEST_TEXT})
    return column


def with_columns(plan: Plan, columns: Sequence[Column]) -> Plan:
    """A checked plan, in which each computed column has the type that its formula gives."""
    result = plan.model_copy(update={"columns": [column.model_copy() for column in columns]})
    check_plan(result)
    by_name = {column.name: column for column in result.columns}
    accepted = {column.formula for column in plan.columns}
    for name, program in programs_for(result.columns).items():
        column, formula = by_name[name], program.formula
        if column.formula not in accepted:
            check_percentages(formula)
        column.formula, column.type = formula.renamed({}), program.type
        column.per_document = bool(formula.names) and all(by_name[one].per_document for one in formula.names)
    # Brackets have made the formulas longer.
    programs_for(result.columns)
    return result


def new_plan(*, unit: str, record: str, columns: Sequence[Mapping[str, Any]], language: str) -> Plan:
    """For a table that is made without a chat."""
    record = _tidy(record)
    # "Invoice lines" leaves out those of orders, as it does in a request.
    kinds = kinds_in(record) if kind_of_noun(record) == "line" else []
    fields = {"unit": unit, "record": record, "kinds": kinds, "language": "de" if language == "de" else "en"}
    plan = Plan.model_validate(fields | {"columns": []})
    plan.columns = [column_from(given, plan) for given in columns]
    return with_columns(plan.model_copy(update={"columns": []}), with_deadlines(plan).columns)


def column_named(plan: Plan, name: str) -> Column | None:
    """Regardless of case, since no two columns differ only in that."""
    return next((column for column in plan.columns if fold(column.name) == fold(name)), None)
