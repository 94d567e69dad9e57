"""A reader knows only printed values, so conditions on corrected ones are left to the table."""

from collections.abc import Callable, Mapping

from extraction.models import Extraction
from extraction.plan import Column, Condition, Plan
from extraction.planning.selection import Resolved, as_conditions, resolve
from extraction.rules.column_values import document_role
from knowledge.scope import Scope
from parsing.values.text_search import fold

# Each gives, by content, the columns that people have corrected in an extraction's table.
correction_finders: list[Callable[[Extraction, Scope], Mapping[int, set[str]]]] = []


def all_conditions(plan: Plan) -> list[Condition]:
    """The selection's years and names included."""
    return [*as_conditions(plan).document_conditions, *plan.row_conditions]


def tested_column(condition: Condition, plan: Plan) -> Column | None:
    """By its name or, for a value of the whole document, by its meaning: "date" tests "Rechnungsdatum"."""
    whole = [each for each in plan.columns if each.per_document or plan.unit == "document"]
    on_rows = any(condition in each.alternatives() for each in plan.row_conditions)
    named = [
        each for each in (plan.columns if on_rows else whole) if fold(each.name) == fold(condition.subject)
    ]
    # A line's "amount" is not the document's total.
    role = document_role(condition.subject) if plan.unit == "document" or not on_rows else None
    return next(iter(named or [each for each in whole if role and document_role(each.name) == role]), None)


def testing(plan: Plan, names: set[str]) -> list[Condition]:
    """The conditions that test any of these columns."""
    folded = set(map(fold, names))
    return [
        condition
        for condition in all_conditions(plan)
        if any(
            (at := tested_column(one, plan)) and fold(at.name) in folded for one in condition.alternatives()
        )
    ]


def resolve_corrected(scope: Scope, plan: Plan, previous: Extraction | None) -> Resolved:
    """A document whose date or name was corrected is selected whatever it prints."""
    found = [find(previous, scope) for find in correction_finders] if previous else []
    by_content = {content: testing(plan, names) for each in found for content, names in each.items()}
    years, terms = list(map(str, plan.selection.years)), plan.selection.terms

    def tested_for(wanted: list[str]) -> set[int]:
        return {
            content
            for content, conditions in by_content.items()
            if any(fold(word) in fold(" ".join([c.text, *c.values])) for c in conditions for word in wanted)
        }

    resolved = resolve(scope, plan.selection, of_any_year=tested_for(years), of_any_term=tested_for(terms))
    for candidate in resolved.in_scope:
        candidate.unjudged = [condition.text for condition in by_content.get(candidate.content, [])]
    return resolved
