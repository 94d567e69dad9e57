"""Turn a plan into what the model is asked, and set apart the conditions that code judges."""

import re
from dataclasses import dataclass
from typing import Literal

from extraction.conditions import COMPARISONS
from extraction.document.contract_terms import TermRole, term_role
from extraction.kinds import kind_of, names_entries
from extraction.plan import Column, Condition, Plan
from extraction.roles import LINE_AMOUNTS, meaning_of
from parsing.values.text_search import fold, words_of

# The key of the amount that each line adds to its document's total.
LINE_AMOUNT = "line_amount_for_check"

_NUMBER_OR_DATE = re.compile(r"-?\d+(?:\.\d+)?|\d{4}-\d\d(?:-\d\d)?")


@dataclass(frozen=True)
class Question:
    """A value to be read: a column, or something that only a condition or a check needs."""

    key: str
    name: str
    type: Literal["text", "number", "date", "boolean", "number or date"]
    description: str = ""
    role: str | None = None
    per_document: bool = False
    hidden: bool = False
    choices: tuple[str, ...] = ()
    term: TermRole | None = None


@dataclass(frozen=True)
class Test:
    """A condition that code judges: against the answer to `key`, or without one against the text."""

    condition: Condition
    key: str | None
    on_document: bool


@dataclass(frozen=True)
class Claim:
    """A condition on the whole document that the model judges."""

    key: str
    condition: Condition
    on_document: bool


@dataclass(frozen=True)
class Questions:
    record: str
    language: str
    wants_rows: bool
    # Whether the records are the lines that a printed total adds up.
    itemised: bool
    # Whether a total or balance that proves some records leaves no room for others.
    is_one_list: bool
    values: tuple[Question, ...]
    tests: tuple[Test, ...]
    claims: tuple[Claim, ...]
    # Conditions that the model judges for each row.
    row_claims: tuple[Condition, ...]

    @property
    def of_rows(self) -> tuple[Question, ...]:
        return tuple(question for question in self.values if not question.per_document)

    @property
    def of_document(self) -> tuple[Question, ...]:
        return tuple(question for question in self.values if question.per_document)


def questions_for(plan: Plan) -> Questions:
    wants_rows = plan.unit == "record"
    itemised = wants_rows and _asks_for_lines(plan)
    values: list[Question] = []

    def ask(column: Column, *, per_document: bool, hidden: bool = False) -> Question:
        meaning = meaning_of(column.read_as or column.name)
        question = Question(
            key=_key(column.name, {LINE_AMOUNT, *(question.key for question in values)}),
            name=column.name,
            type="number or date" if hidden else column.type,
            description=". ".join(filter(None, [column.read_as, column.description])),
            role=meaning.role if (meaning.exact or column.type == "number") and not column.choices else None,
            per_document=per_document,
            hidden=hidden,
            choices=tuple(column.choices),
            term=term_role(column),
        )
        values.append(question)
        return question

    # Records that had nothing of their own could not be told apart, nor found in the source.
    sharing = [column.per_document or (itemised and _is_of_invoice(column)) for column in plan.columns]
    all_shared = all(sharing)
    for column, shared in zip(plan.columns, sharing, strict=True):
        ask(column, per_document=not wants_rows or (shared and not all_shared))
    tests: list[Test] = []
    claims: list[Claim] = []
    row_claims: list[Condition] = []
    conditions = [(c, True) for c in plan.document_conditions] + [(c, False) for c in plan.row_conditions]
    for condition, on_document in conditions:
        # This reader knows one comparison for a condition, and has any other judged by its words.
        condition = Condition(text=condition.text) if condition.otherwise else condition
        whole = on_document or not wants_rows
        named = (
            q for q in values if fold(q.name) == fold(condition.subject) and (q.per_document or not whole)
        )
        question = next(named, None)
        if not _is_for_code(condition, question):
            if whole:
                claims.append(Claim(f"condition_{len(claims) + 1}", condition, on_document))
            else:
                row_claims.append(condition)
            continue
        if question is None and condition.operator in COMPARISONS:
            hint = f"The printed value that is needed to check this: {condition.text}"
            column = Column(name=condition.subject or condition.text, description=hint)
            question = ask(column, per_document=whole or (itemised and _is_of_invoice(column)), hidden=True)
        tests.append(Test(condition, question.key if question else None, on_document))
    if itemised:
        hint = "The amount that this line adds to the document's sum, be it net or gross; not its unit price."
        values.append(Question(LINE_AMOUNT, "Line amount", "number", hint, "amount", hidden=True))
    return Questions(
        plan.record,
        plan.language,
        wants_rows,
        itemised,
        itemised or names_entries(plan.record),
        tuple(values),
        tuple(tests),
        tuple(claims),
        tuple(row_claims),
    )


def _asks_for_lines(plan: Plan) -> bool:
    """Whether a row is a line of an invoice or receipt: its payments or taxes do not add up to its total."""
    if kind_of(plan) == "line":
        return True
    roles = {meaning_of(column.name).role for column in plan.columns if not column.per_document}
    return "quantity" in roles and bool(roles & {"unit_price", *LINE_AMOUNTS})


def _is_of_invoice(column: Column) -> bool:
    role, _, exact = meaning_of(column.name)
    return exact and role in ("document_number", "issue_date", "seller", "buyer")


def _is_for_code(condition: Condition, question: Question | None) -> bool:
    if condition.operator == "about" or not condition.values:
        return False
    if condition.operator not in COMPARISONS:
        return question.type == "text" if question else not condition.subject
    # Whether two names mean the same company takes judgement; numbers, dates and truths do not.
    is_truth = question is not None and question.type == "boolean"
    return is_truth or all(_NUMBER_OR_DATE.fullmatch(value.strip()) for value in condition.values)


def _key(name: str, taken: set[str]) -> str:
    """A JSON key that tells a model what it stands for, and that every server accepts."""
    stem = re.sub(r"[^a-z0-9_]", "", "_".join(words_of(name)))[:40].strip("_") or "value"
    return next(key for n in range(len(taken) + 2) if (key := f"{stem}_{n + 1}" if n else stem) not in taken)
