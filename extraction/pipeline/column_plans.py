"""Which columns of a document have to be read, and what a reader is given to read only those."""

from collections.abc import Collection

from django.db.models import TextField
from django.db.models.functions import Cast

from extraction.models import Entry, Extraction, Row
from extraction.plan import Column, Plan
from extraction.records import Reading, Record


def changed_columns(before: Plan, after: Plan) -> list[str]:
    """The columns of the later plan for which a reading by the earlier one does not hold."""

    def definition(plan: Plan, column: Column) -> object:
        return column, [choice for choice in plan.choices if choice.column == column.name]

    known = [definition(before, column) for column in before.columns_to_read]
    return [column.name for column in after.columns_to_read if definition(after, column) not in known]


def has_same_rows(before: Plan, after: Plan) -> bool:
    """Whether the plans differ only in their columns, and keep one by which to tell the rows apart."""
    apart = {"columns", "choices", "rank", "language"}
    changed = changed_columns(before, after)
    tested = [one.subject for one in (*after.row_conditions, *after.document_conditions)]
    return (
        before.model_dump(exclude=apart) == after.model_dump(exclude=apart)
        and bool(key_columns(after, changed))
        and not any(column.name in changed and column.name in tested for column in before.columns)
    )


def is_own(column: Column, plan: Plan) -> bool:
    """Whether its value can differ between the rows of one document."""
    return plan.unit == "record" and not column.per_document


def key_columns(plan: Plan, wanted: Collection[str]) -> list[Column]:
    """The first text and the first number among a row's other values."""
    others = [
        column
        for column in plan.columns_to_read
        if column.name not in wanted and (plan.unit == "document" or not column.per_document)
    ]
    texts = [column for column in others if column.type == "text" and not column.choices]
    return [*texts[:1], *[column for column in others if column.type == "number"][:1]] or others[:1]


def narrowed_plan(plan: Plan, wanted: Collection[str]) -> Plan:
    """For a model. It has no conditions, since it is settled which rows there are."""
    keys = key_columns(plan, wanted) if plan.unit == "record" else []
    columns = [column for column in plan.columns if column.name in wanted or column in keys]
    return plan.model_copy(update={"columns": columns, "row_conditions": [], "document_conditions": []})


def whole_reading(entry: Entry) -> Reading:
    """With its rows."""
    return whole_readings([entry])[entry.pk]


def whole_readings(entries: Collection[Entry]) -> dict[int, Reading]:
    readings = {entry.pk: Reading.model_validate({**entry.reading_data, "records": []}) for entry in entries}
    rows = Row.objects.filter(entry__in=list(readings)).order_by("entry_id", "number")
    for pk, text in rows.values_list("entry_id", Cast("record_data", TextField())):
        readings[pk].records.append(Record.model_validate_json(text))
    return readings


def basis_of(entry: Entry) -> Reading | None:
    """The reading that the entry's unread columns are merged into; None if it has to be read whole."""
    if entry.state != Entry.State.WAITING:
        return whole_reading(entry)
    if not (entry.unread_columns and entry.extraction.extends_id):
        return None
    earlier = Entry.objects.filter(extraction=entry.extraction.extends_id, document=entry.document_id)
    found = earlier.filter(content=entry.content_id, reading_data__isnull=False).order_by("pk").last()
    return whole_reading(found) if found else None


def extend(extraction: Extraction, previous: Extraction) -> None:
    """If a follow-up only adds columns, the documents that were read before are asked only for those."""
    names = changed_columns(previous.plan, extraction.plan)
    if not names or not has_same_rows(previous.plan, extraction.plan):
        return
    read = previous.entries.filter(superseded=False, reading_data__isnull=False)
    for recheck in (False, True):
        for in_full in (False, True):
            alike: dict[str, object] = {"recheck": recheck, "in_full": in_full, "unjudged": []}
            extraction.entries.filter(
                state=Entry.State.WAITING, document__in=read.filter(**alike).values("document_id"), **alike
            ).update(unread_columns=names)
    extraction.extends = previous
    extraction.save(update_fields=["extends"])
