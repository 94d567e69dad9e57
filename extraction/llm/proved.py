"""Keeps a model from making worse what the rules have read and the checks have proved.

The rules' reading is then the result, as it would be without a model. A model may fill its empty cells and
decide on its uncertain rows. Where it disagrees with anything else, both are shown.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Sequence

from extraction.llm.questions import Questions
from extraction.plan import Column, Plan
from extraction.records import Cell, Note, Reading, Record, absent

UNANSWERED = "model_unanswered"


def open_columns(plan: Plan, *, has_instructions: bool) -> list[str]:
    """Those that may mean something else than their name, which is all that the rules go by."""

    def is_open(column: Column) -> bool:
        of_document = plan.unit == "document" or column.per_document
        described = bool(column.description) or has_instructions
        return column.type == "boolean" or bool(column.choices) or (of_document and described)

    return [column.name for column in plan.columns if is_open(column)]


def has_topic(plan: Plan) -> bool:
    conditions = (*plan.row_conditions, *plan.document_conditions)
    return any(one.operator == "about" for each in conditions for one in each.alternatives())


def needs_model(rules: Reading, plan: Plan, questions: Questions, opened: Sequence[str]) -> bool:
    has_names = any(condition in questions.row_claims for condition in plan.row_conditions)
    return bool(
        opened
        or has_topic(plan)
        or (rules.dropped and has_names)
        or any(record.match != "yes" for record in rules.records)
        or _unfilled(rules, plan)
    )


def _unfilled(reading: Reading, plan: Plan) -> list[str]:
    return [
        column.name
        for column in plan.columns
        if reading.records and all(record.cells[column.name].basis == "empty" for record in reading.records)
    ]


def with_additions(
    rules: Reading, model: Reading, plan: Plan, questions: Questions, opened: Sequence[str]
) -> Reading:
    """`rules` is proved, and is used up."""
    key = _key_for(rules, plan, opened)
    theirs = _numbered(model.records, key)
    has_conditions = bool(plan.row_conditions or plan.document_conditions)
    was_judged = not model.partial and bool(model.dropped or model.skipped)
    records, is_changed = [], False
    for place, record in _numbered(rules.records, key).items():
        if other := theirs.pop(place, None):
            is_changed |= _take_cells(record, other, opened)
            record.match = "yes" if has_conditions and other.match == "yes" else record.match
        elif was_judged and record.match != "yes":
            rules.dropped += 1
            continue
        elif was_judged:
            record.match = "uncertain"
        records.append(record)
    if model.skipped and not records:
        return model
    # A total proves one list, and says nothing against records of another kind.
    has_other_kinds = not questions.is_one_list and model.method == "mapped_table"
    is_disputed = bool(questions.row_claims) and len(theirs) <= rules.dropped
    further = list(theirs.values()) if has_other_kinds or is_disputed else []
    for record in further:
        record.match = record.match if has_other_kinds and model.proved else "uncertain"
    rules.records = sorted(records + further, key=lambda record: record.start) if further else records
    unsure = any(record.match != "yes" for record in rules.records)
    outdated = {"column_not_found", *(() if unsure else ["condition_unconfirmed"])}
    rules.notes = [note for note in rules.notes if note.code not in outdated]
    if names := _unfilled(rules, plan):
        rules.notes.append(Note(code="column_not_found", params={"columns": ", ".join(names)}))
    if is_changed or (further and has_other_kinds):
        # The total says nothing for what the model has added.
        rules.proved, rules.method = False, "mapped_table" if model.method == "xml" else model.method
        rules.notes += [note for note in model.notes if further and note not in rules.notes]
    rules.partial = model.partial
    return rules


def _key_for(rules: Reading, plan: Plan, opened: Sequence[str]) -> Callable[[Record], Hashable]:
    """What tells that two readings mean the same row. An e-invoice's lines may have no place on a page."""
    if rules.method != "xml" or plan.unit == "document":
        return lambda record: record.start
    skipped = {*opened, *_unfilled(rules, plan)}
    names = [column.name for column in plan.columns if not column.per_document and column.name not in skipped]
    return lambda record: tuple(str(record.cells[name].value) for name in names)


def _numbered(records: Sequence[Record], key: Callable[[Record], Hashable]) -> dict[Hashable, Record]:
    """Two identical lines stay two rows."""
    seen: Counter[Hashable] = Counter()
    numbered: dict[Hashable, Record] = {}
    for record in records:
        seen[place := key(record)] += 1
        numbered[place, seen[place]] = record
    return numbered


def _take_cells(record: Record, other: Record, opened: Sequence[str]) -> bool:
    """Whether the row now shows something that only the model says."""
    taken = {(cell.start, cell.end) for cell in record.cells.values() if cell.basis == "printed"}
    changes: dict[str, Cell] = {}
    for name, own in record.cells.items():
        cell = other.cells[name]
        if cell.basis == "empty" or cell.value == own.value or not (cell.verified or absent(cell)):
            continue
        if own.basis == "empty":
            # One printed value is not that of two columns.
            if cell.basis != "printed" or (cell.start, cell.end) not in taken:
                changes[name] = cell
        elif name not in opened:
            changes[name] = own.model_copy(update={"conflicts": [*own.conflicts, cell]})
        else:
            rivals = [own] if own.basis == "printed" and own.verified else []
            changes[name] = cell.model_copy(update={"conflicts": [*cell.conflicts, *rivals]})
    record.cells = record.cells | changes
    return bool(changes)
