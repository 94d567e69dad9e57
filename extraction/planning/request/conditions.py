"""Turns a request's parts into conditions on rows and on documents, and into the selection."""

import re
from itertools import pairwise

from django.utils.translation import gettext as _

from extraction.kinds import DOCUMENT_KINDS, PRICED, kind_of, names_entries
from extraction.plan import Column, Condition, Operator, Plan, Rank, Selection
from extraction.planning.request.doubts import not_understood
from extraction.planning.request.literals import Placed
from extraction.planning.request.parts import Names, Parts, Term
from extraction.planning.request.periods import allowed_years
from extraction.planning.request.ranks import AskedRank
from extraction.planning.request.remaining_text import entry
from extraction.roles import DATES, LINE_AMOUNTS, OF_DOCUMENT, TOTALS, role_of, type_of
from parsing.values.text_search import fold


def add_conditions(plan: Plan, parts: Parts, names: Names, *, add_columns: bool) -> None:
    kind = kind_of(plan)
    for placed in parts.comparisons:
        _add_comparison(plan, placed, parts, names)
    _join_alternatives(plan, parts)
    # "Transactions in March" goes by each row's date, whenever the statement was issued.
    dated = [column.name for column in plan.columns if kind == "row" and role_of(column.name) == "date"]
    for placed in parts.dates:
        if dated and role_of(placed.condition.subject) == "date":
            plan.row_conditions.append(placed.condition.model_copy(update={"subject": dated[0]}))
        else:
            plan.document_conditions.append(placed.condition)
    if add_columns and plan.unit == "document" and "due_date" not in {role_of(c.name) for c in plan.columns}:
        due = [
            placed.condition.subject
            for placed in parts.dates
            if role_of(placed.condition.subject) == "due_date"
        ]
        plan.columns += [Column(name=name, type="date", per_document=True) for name in due[:1]]
    for role, values in parts.named.items():
        operator: Operator = "contains" if role == "party" else "eq"
        subject = "" if role == "party" else names[role]
        plan.document_conditions.append(
            Condition(text=", ".join(values), operator=operator, subject=subject, values=values)
        )
    for role, values in parts.excluded.items():
        operator, subject = ("lacks", "") if role == "party" else ("ne", names[role])
        text = ", ".join(values) if role == "party" else names["without"].format(", ".join(values))
        plan.document_conditions.append(
            Condition(text=text, operator=operator, subject=subject, values=values)
        )
    kinds, name = {phrase.record for phrase in parts.records}, names["credit_note"]
    if any(phrase.record == "credit_note" and phrase.before().kind == "lacks" for phrase in parts.records):
        text = names["without"].format(name)
        plan.document_conditions.append(Condition(text=text, subject=name, values=[name], negated=True))
    elif "credit_note" in kinds and "invoice" not in kinds:
        plan.document_conditions.append(Condition(text=name, subject=name, values=[name]))
    for term in parts.terms:
        condition = _term_condition(term, _searched(parts, names, kind))
        condition.whole_words |= term.strict and "whole" in parts.cues and "part" not in parts.cues
        if (other := _alternative_to(term, parts)) and other in plan.row_conditions:
            plan.row_conditions.remove(other)
            condition.otherwise = other.model_dump(exclude_defaults=True)
        plan.row_conditions.append(condition)
        if kind in DOCUMENT_KINDS and add_columns and term.negated:
            name, words = names["occurs"].format(term.words[0]), " | ".join(condition.values)
            plan.columns.append(Column(name=name, type="boolean", description=words, per_document=True))
    if names_entries(plan.record):
        _move_to_rows(plan)
    if parts.rank:
        add_rank(plan, parts.rank, names, add_columns=add_columns)
    # A title is inflected in a request ("des Gesetzbuchs"), so a search for it would miss the document.
    named = [name for role in ("seller", "buyer", "party") for name in parts.named.get(role, [])]
    plan.selection = Selection(
        collections=parts.collections or plan.selection.collections,
        folders=parts.folders or plan.selection.folders,
        years=own_years(plan),
        terms=[_without_legal_form(name) for name in named] or plan.selection.terms,
    )


def _move_to_rows(plan: Plan) -> None:
    """Each entry of an account has its own date and party, whatever the statement's are."""
    for condition in list(plan.document_conditions):
        role = role_of(condition.subject)
        if role in DATES or role in ("seller", "buyer") or not condition.subject:
            plan.document_conditions.remove(condition)
            if role not in DATES:
                condition.operator = "lacks" if condition.operator in ("ne", "lacks") else "contains"
                condition.subject = ""
            plan.row_conditions.append(condition)


def add_rank(plan: Plan, asked: AskedRank, names: Names, *, add_columns: bool) -> None:
    """The column that the rows are ranked by is shown."""
    by_date, of_documents = asked.role == "date", plan.unit == "document"
    name = asked.column or names["date" if by_date else "total" if of_documents else "amount"]
    role = role_of(name)
    alike = DATES if role == "date" else LINE_AMOUNTS | TOTALS if role in ("amount", "total") else {role}
    fitting = [column for column in plan.columns if fold(column.name) == fold(name)]
    fitting += [column for column in plan.columns if role and role_of(column.name) == role]
    fitting += [column for column in plan.columns if role and role_of(column.name) in alike - {"due_date"}]
    if asked.count and (fitting[0].type if fitting else type_of(name)) == "text":
        advice = _("Ask for the rows first, and then, for example, for “top 5 sellers by amount”.")
        raise not_understood(f"{asked.text} {name}", advice)
    if not fitting and not (by_date or asked.column) and kind_of(plan) not in (*PRICED, "line", "row"):
        raise not_understood(asked.text, _("Name the column to go by, as in “sorted by date”."))
    if not fitting and not add_columns:
        raise not_understood(asked.text, _("Add the column “%(column)s” to rank by.") % {"column": name})
    if not fitting:
        fitting = [Column(name=name, type=type_of(name), per_document=of_documents or role in OF_DOCUMENT)]
        plan.columns += fitting
    plan.rank = Rank(column=fitting[0].name, descending=asked.descending, count=asked.count)


def own_years(plan: Plan) -> list[int]:
    return allowed_years(
        [c for c in plan.document_conditions if role_of(c.subject) in ("date", "issue_date")]
    )


def _add_comparison(plan: Plan, placed: Placed, parts: Parts, names: Names) -> None:
    """Without a subject, "over 500" compares the amount of the noun that it follows."""
    condition, row_is_document = placed.condition, plan.unit == "document"
    if condition.subject:
        on_document = role_of(condition.subject) in OF_DOCUMENT
    else:
        on_document = row_is_document or any(
            phrase.record in DOCUMENT_KINDS and 0 <= placed.start - phrase.end <= 1
            for phrase in parts.records
        )
        amounts = (column.name for column in plan.columns if role_of(column.name) in LINE_AMOUNTS)
        condition.subject = names["total"] if on_document else next(amounts, names["amount"])
    (plan.document_conditions if on_document and not row_is_document else plan.row_conditions).append(
        condition
    )


def _join_alternatives(plan: Plan, parts: Parts) -> None:
    """In "over 500 or under 10" one will do, but all of a plan's conditions must hold."""
    for first, second in reversed(list(pairwise(parts.comparisons))):
        between = parts.text[first.end : second.start]
        if re.match(rf",? {entry('or')}", between, re.IGNORECASE):
            for conditions in (plan.row_conditions, plan.document_conditions):
                if first.condition in conditions and second.condition in conditions:
                    conditions.remove(second.condition)
                    first.condition.text += between + second.condition.text
                    first.condition.otherwise = second.condition.model_dump(exclude_defaults=True)


def _alternative_to(term: Term, parts: Parts) -> Condition | None:
    """The comparison that "or" joins to a term, as in "zu Software oder über 500 EUR"."""
    for placed in parts.comparisons:
        before = re.search(rf"{entry('or')} $", parts.text[term.start : placed.start], re.IGNORECASE)
        if before or re.match(rf" {entry('or')}", parts.text[placed.end : term.start], re.IGNORECASE):
            return placed.condition
    return None


def _without_legal_form(name: str) -> str:
    """A search for "Acme GmbH" must also find "Acme Computer GmbH"."""
    return re.sub(rf",? {entry('legal_form', 'companies')}.*", "", name, flags=re.IGNORECASE)


def _searched(parts: Parts, names: Names, kind: str) -> str:
    if kind != "section":
        return "" if kind in DOCUMENT_KINDS else parts.searched
    in_body = bool({"not_heading", "body"} & parts.cues)
    in_heading = "heading" in parts.cues and "not_heading" not in parts.cues
    return "" if in_body == in_heading else names["body" if in_body else "heading"]


def _term_condition(term: Term, subject: str) -> Condition:
    text = ", ".join(term.words)
    if term.strict:
        return Condition(
            text=text, operator="lacks" if term.negated else "contains", subject=subject, values=term.words
        )
    values = list(dict.fromkeys(form for words in term.words for form in _forms(words)))
    # "IT" is in many words.
    short = all(len(words) <= 3 for words in term.words)
    return Condition(text=text, subject=subject, values=values, negated=term.negated, whole_words=short)


def _forms(words: str) -> list[str]:
    """A topic without its plural ending, and with hyphens for spaces and the other way round."""
    stem = re.sub(r"(?<=\w{5})(?:ies|en|e|s)$|(?<=\w{3}[lr])n$|(?<=\w{3}[^s])s$", "", words)
    # "Termination" is also "terminate".
    stem = re.sub(r"(?<=[a-z]{5}at)ion$", "", stem)
    return [stem, stem.replace("-", " "), stem.replace(" ", "-")]
