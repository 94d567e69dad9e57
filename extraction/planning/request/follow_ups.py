"""Applies a follow-up such as "add the VAT rate" or "only 2024" to the previous plan."""

from extraction.kinds import DOCUMENT_KINDS, kind_of
from extraction.plan import Column, Condition, Plan
from extraction.planning.request.conditions import add_conditions, own_years
from extraction.planning.request.parts import Names, Parts
from extraction.roles import DATES, meaning_of, role_of
from parsing.values.text_search import fold


def follows_up(parts: Parts, previous: Plan) -> bool:
    kinds = {phrase.record for phrase in parts.records}
    cued = parts.opening in ("only", "add", "remove", "lacks")
    if kinds:
        # "Now list all invoices" after a table of lines is a request of its own.
        if parts.records[0].before("filler").kind == "every" and kind_of(previous) not in kinds | {"row"}:
            return "row" in kinds and cued
        cued = cued or ("add" in parts.cues and "every" not in parts.cues and bool(parts.columns))
        return cued and (kind_of(previous) in kinds or "row" in kinds or kinds <= set(DOCUMENT_KINDS))
    is_fragment = "every" not in parts.cues and not parts.noun and not parts.terms
    return cued or is_fragment or bool({"add", "remove"} & parts.cues)


def amended(previous: Plan, parts: Parts, columns: list[Column], names: Names) -> Plan | None:
    """None where the follow-up asks for no change. A new condition replaces the old one on its subject."""
    plan = previous.model_copy(deep=True, update={"row_conditions": [], "document_conditions": []})
    add_conditions(plan, parts, names, add_columns=True)
    conditioned = bool(plan.row_conditions or plan.document_conditions)
    if not (conditioned or columns or parts.removed or parts.folders or parts.collections or parts.rank):
        return None
    if parts.opening == "only" and columns and not conditioned and "add" not in parts.cues:
        plan.columns = []
    plan.columns += [new for new in columns if not any(_same(new.name, old.name) for old in plan.columns)]
    plan.columns = [old for old in plan.columns if not any(_same(old.name, name) for name in parts.removed)]
    if plan.rank and plan.rank.column not in [column.name for column in plan.columns]:
        plan.rank = None
    widen = "add" in parts.cues and parts.opening != "only"
    plan.row_conditions = _merged(previous.row_conditions, plan.row_conditions, widen)
    plan.document_conditions = _merged(previous.document_conditions, plan.document_conditions, widen)
    plan.selection.years = own_years(plan) if parts.dates else previous.selection.years
    if widen:
        plan.selection.terms = list(dict.fromkeys(previous.selection.terms + plan.selection.terms))
    return plan if plan.columns else None


def _same(one: str, other: str) -> bool:
    meaning = meaning_of(one)
    return fold(one) == fold(other) or (
        meaning.exact and meaning.role is not None and meaning == meaning_of(other)
    )


def _replaces(new: Condition, old: Condition) -> bool:
    if not _same(new.subject, old.subject):
        return False
    if not new.subject:
        return new.operator == old.operator == "about" and not (new.negated or old.negated)
    # "Over 500" replaces "at least 100", and leaves "under 1000".
    return role_of(new.subject) in DATES or new.operator[0] == old.operator[0]


def _merged(old: list[Condition], new: list[Condition], widen: bool) -> list[Condition]:
    for condition in new:
        if widen and condition.operator in ("eq", "about"):
            wider = [one for one in old if _replaces(condition, one) and one.operator == condition.operator]
            condition.values = [value for one in wider for value in one.values] + condition.values
            condition.text = ", ".join(one.text for one in [*wider, condition])
    return [one.model_copy() for one in old if not any(_replaces(condition, one) for condition in new)] + new
