"""Reads a standing table's plan from the fields of its form."""

import re
from typing import Any

from django.http import QueryDict
from django.utils.translation import get_language, gettext_lazy, pgettext_lazy
from django.utils.translation import gettext as _
from pydantic import ValidationError

from extraction.conditions import COMPARISONS
from extraction.plan import Column, Condition, Plan
from extraction.roles import type_of
from knowledge.form_input import text_in
from parsing.values.convention import ENGLISH, GERMAN
from parsing.values.dates import parse_date
from parsing.values.numbers import as_text, read_number
from parsing.values.text_search import fold
from tenants.errors import Refusal

TYPES = {
    "": gettext_lazy("By its name"),
    "text": gettext_lazy("Text"),
    "number": gettext_lazy("Number"),
    "date": gettext_lazy("Date"),
    "boolean": gettext_lazy("Yes or no"),
}
OPERATORS = {
    "about": pgettext_lazy("condition", "is about"),
    "contains": pgettext_lazy("condition", "contains"),
    "lacks": pgettext_lazy("condition", "does not contain"),
    **{"eq": "=", "ne": "≠", "gt": ">", "gte": "≥", "lt": "<", "lte": "≤"},
}
COLUMN_FIELDS = ("column", "type", "description", "of")
CONDITION_FIELDS = ("level", "subject", "operator", "wanted")
LEVELS = ("row_conditions", "document_conditions")


def lines_in(fields: QueryDict, names: tuple[str, ...]) -> list[dict[str, str]]:
    lists = ([text.replace("\x00", "").strip() for text in fields.getlist(name)] for name in names)
    return [dict(zip(names, line, strict=True)) for line in zip(*lists, strict=False)]


def conditions_of(plan: Plan | None) -> dict[str, Condition]:
    """By the value of the box that keeps each."""
    return {f"{level}-{at}": each for level in LEVELS for at, each in enumerate(getattr(plan, level, []))}


def plan_in(fields: QueryDict, earlier: Plan | None) -> Plan:
    german, unit = (get_language() or "").startswith("de"), text_in(fields, "unit")
    data: dict[str, Any] = {"unit": unit, "record": text_in(fields, "record").strip()}
    data["language"] = earlier.language if earlier else "de" if german else "en"
    data |= {level: [] for level in LEVELS}
    for key, condition in conditions_of(earlier).items():
        if key in fields.getlist("keep"):
            data[key.partition("-")[0]].append(condition)
    try:
        data["columns"] = [_column(line, unit) for line in lines_in(fields, COLUMN_FIELDS) if line["column"]]
        for line in lines_in(fields, CONDITION_FIELDS):
            if line["subject"] or line["wanted"]:
                data[LEVELS[line["level"] == "document"]].append(_condition(line, data["columns"], german))
        plan = Plan.model_validate(data)
    except ValidationError:
        raise Refusal(_("The form is incomplete. Load the page again.")) from None
    if earlier is None:
        return plan
    before = {column.name: column for column in earlier.columns}
    for column in plan.columns:
        if (same := before.get(column.name)) and same.type == column.type:
            column.choices, column.formula = same.choices, same.formula
            # Where a row is a document, the form makes no difference here.
            column.per_document = same.per_document if unit == "document" else column.per_document
    return with_unshown_parts(plan, earlier)


def with_unshown_parts(plan: Plan, earlier: Plan) -> Plan:
    """Neither the form nor the route shows these, so saving must not drop them."""
    if (plan.unit, plan.record) != (earlier.unit, earlier.record):
        return plan
    first_names = {column.name: "" for column in earlier.columns}
    columns = [each.model_copy(update={"read_as": first_names.get(each.name, "")}) for each in plan.columns]
    names = {column.name for column in columns}
    choices = [choice for choice in earlier.choices if choice.column in names]
    rank = earlier.rank if earlier.rank and earlier.rank.column in names else None
    return plan.model_copy(
        update={"columns": columns, "choices": choices, "kinds": earlier.kinds, "rank": rank}
    )


def _column(line: dict[str, str], unit: str) -> Column:
    type: Any = line["type"] or type_of(line["column"])
    per_document = "document" in (line["of"], unit)
    return Column(name=line["column"], type=type, description=line["description"], per_document=per_document)


def _condition(line: dict[str, str], columns: list[Column], german: bool) -> Condition:
    operator: Any = line["operator"]
    subject, values = line["subject"], [value.strip() for value in line["wanted"].split(";") if value.strip()]
    text = f"{subject} {OPERATORS.get(operator, '')} {'; '.join(values)}".strip()
    if not values:
        raise Refusal(_("The condition “%(text)s” needs a value.") % {"text": text})
    condition = Condition(text=text, operator=operator, subject=subject, values=values)
    type = next((each.type for each in columns if fold(each.name) == fold(subject)), type_of(subject))
    if operator not in COMPARISONS or type not in ("number", "date"):
        return condition
    convention = GERMAN if german else ENGLISH
    for at, value in enumerate(values):
        if type == "number" and (number := read_number(value, convention)):
            condition.values[at], condition.currency = as_text(number.value), number.currency or ""
        elif type == "date" and (day := parse_date(value, convention)):
            condition.values[at] = day.isoformat()
        elif type == "number" or not re.fullmatch(r"\d{4}(-\d\d)?", value):
            message = _("“%(value)s” does not fit the type of “%(column)s”.")
            raise Refusal(message % {"value": value[:100], "column": subject[:100]})
    return condition
