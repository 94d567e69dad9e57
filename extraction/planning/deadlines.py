"""Leaves notice deadlines and the current term's end to code, and adds the columns that it needs for them."""

import re

from extraction.document.agreements import is_of_contracts
from extraction.document.contract_terms import TermRole, term_role
from extraction.plan import Column, Plan
from parsing.values.text_search import fold

# Each in English and German.
FUNCTIONS = {
    "deadline": ("notice_deadline", "kündigungstermin"),
    "end": ("term_end", "laufzeitende"),
    "exit": ("earliest_end", "frühestes_ende"),
}
_INPUTS: dict[TermRole, tuple[str, str]] = {
    "start": ("Start of term", "Vertragsbeginn"),
    "term": ("Term", "Laufzeit"),
    "renewal": ("Renewal", "Verlängerung"),
    "notice": ("Notice period", "Kündigungsfrist"),
}
_ANY_END = re.compile(r"(vertrags|laufzeit)ende|ende der laufzeit|(term |contract )?end( date| of term)?")


def kind_of_formula(column: Column) -> str | None:
    """An entry of `FUNCTIONS`, if the column's formula is a call of that."""
    called = column.formula.partition("(")[0]
    return next((kind for kind, names in FUNCTIONS.items() if called in names), None)


def with_deadlines(plan: Plan, previous: Plan | None = None) -> Plan:
    """Such a column is known by its name, or by a formula that is only a function's name."""
    if not (is_of_contracts(plan) or any(map(kind_of_formula, plan.columns))):
        return plan
    columns, german = [column.model_copy() for column in plan.columns], plan.language == "de"
    for condition in (*plan.row_conditions, *plan.document_conditions):
        tested = Column(name=condition.subject, type="date")
        is_new = all(fold(column.name) != fold(tested.name) for column in columns)
        if is_new and term_role(Column(name=tested.name)) in FUNCTIONS:
            columns.append(tested)
    earlier = {fold(each.name): kind_of_formula(each) for each in (previous.columns if previous else [])}
    kinds = {
        each.name: kind_of_formula(each) or earlier.get(fold(each.name)) or term_role(each) or ""
        for each in columns
        if "(" not in each.formula and (not each.formula or kind_of_formula(each))
    }
    for column in list(columns):
        kind = kinds.get(column.name)
        # Beside a deadline, the end of a first term that is long over would mislead.
        if kind == "" and "deadline" in kinds.values() and _ANY_END.fullmatch(fold(column.name)):
            kind = "end"
        if kind in FUNCTIONS:
            roles = list(_INPUTS)[: 3 if kind == "end" else 4]
            names = (_input(columns, role, german, kinds).replace("]", "]]") for role in roles)
            column.formula = f"{FUNCTIONS[kind][german]}([{']; ['.join(names)}])"
            column.type, column.description, column.read_as = "date", "", ""
    return plan.model_copy(update={"columns": columns})


def _input(columns: list[Column], role: TermRole, german: bool, kinds: dict[str, str]) -> str:
    """The name of the column that holds this, which is added if there is none."""
    column = next((each for each in columns if kinds.get(each.name) == role), None)
    if column is None:
        name = _INPUTS[role][german]
        while any(fold(each.name) == fold(name) for each in columns):
            name += " (Wortlaut)" if german else " (wording)"
        columns.append(column := Column(name=name))
        kinds[name] = role
    column.type = "date" if role == "start" else "text"
    return column.name
