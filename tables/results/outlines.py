"""Remembers a reading as hashes, and works out where its rows are in the next version of the file."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal

from pydantic import BaseModel

from extraction import models
from extraction.plan import Column, Plan
from extraction.records import Record
from knowledge.models import Content
from tables.results.alignment import Values, align
from tables.results.models import Outline, Table
from tables.results.readings import load_records
from tables.results.repeats import letters
from tables.results.table import EMPTY, DocumentOutcome, Row, Typed, typed


class Hashes(BaseModel):
    # Each row's part, and by column each row's value.
    parts: list[int]
    columns: dict[str, list[str]]
    # Each column's type and instruction. With others, its values say nothing about a row.
    asked: dict[str, str] = {}
    # Each part's printed number and date.
    identities: dict[int, tuple[str, str]]


@dataclass(frozen=True)
class Moves:
    """From the old numbers of rows and parts to the new ones."""

    rows: dict[int, int]
    parts: dict[int, int]


def own_columns(plan: Plan) -> list[Column]:
    """Those whose values belong to the row alone."""
    return [column for column in plan.columns_to_read if plan.unit == "document" or not column.per_document]


def _hash(value: Typed) -> str:
    if value is None:
        return ""
    text = f"{value.normalize():f}" if isinstance(value, Decimal) else " ".join(str(value).casefold().split())
    return hashlib.blake2b(text.encode(), digest_size=5).hexdigest() if text else ""


def hashes_of(document: DocumentOutcome, columns: list[Column]) -> Hashes:
    parts, values = [], {column.name: list[str]() for column in columns}
    # In one pass, since a long document's records are not kept in memory.
    for record in document.records:
        parts.append(record.part)
        for column in columns:
            values[column.name].append(_hash(typed(record.cells.get(column.name, EMPTY), column)))
    return Hashes(
        parts=parts,
        columns=values,
        asked={each.name: _hash(f"{each.type} {each.description} {each.choices}") for each in columns},
        identities={
            part: (_hash(letters(identity.number)), _hash(identity.date))
            for part, identity in (document.parts or {0: document.identity}).items()
        },
    )


def _load_records(documents: list[DocumentOutcome], rows: list[Row], plan: Plan) -> None:
    """Where all of a document's rows are at hand, they are not loaded again."""
    read: dict[DocumentOutcome, dict[int, Record]] = defaultdict(dict)
    for row in rows:
        if row.place.isdigit():
            read[row.document][int(row.place)] = row.record
    one_row, others = {row.document: row for row in rows}, []
    for document in documents:
        if len(own := read[document]) == len(document.records):
            document.records = [own[number] for number in sorted(own)]
        else:
            others.append(one_row[document])
    load_records(others, plan.columns_to_read)


def stored_outlines(table: Table, plan: Plan, rows: list[Row]) -> dict[int, int]:
    """The id of each entry's outline, which is written with the first edit of its reading."""
    by_entry = {row.document.entry_id: row.document for row in rows}
    firsts = dict(models.Row.objects.filter(entry__in=by_entry, number=0).values_list("entry_id", "pk"))
    asked = _hash(plan.model_dump_json(include={"columns", "choices"}))
    keys = {entry: f"{entry}-{firsts.get(entry, 0)}-{asked}" for entry in by_entry}
    stored = Outline.objects.filter(
        table=table, document__in={each.document_id for each in by_entry.values()}
    )
    ids = dict(stored.values_list("key", "pk"))
    if missing := [document for entry, document in by_entry.items() if keys[entry] not in ids]:
        _load_records(missing, rows, plan)
        contents = Content.objects.filter(pk__in={document.content_id for document in missing})
        files = dict(contents.values_list("pk", "sha256"))
        made = (
            Outline(
                table=table,
                document_id=document.document_id,
                key=keys[document.entry_id],
                sha256=files.get(document.content_id, ""),
                hashes=hashes_of(document, own_columns(plan)).model_dump(mode="json"),
            )
            for document in missing
        )
        ids |= {outline.key: outline.pk for outline in Outline.objects.bulk_create(made, batch_size=500)}
    return {entry: ids[key] for entry, key in keys.items()}


def moves(old: Hashes, new: Hashes, plan: Plan) -> Moves:
    # A column without any value may not have been read yet.
    types = {
        column.name: column.type
        for column in own_columns(plan)
        if any(old.columns.get(column.name, [])) and any(new.columns[column.name])
    }
    # A model that plans again may word all instructions differently.
    types = {name: kind for name, kind in types.items() if old.asked.get(name) == new.asked[name]} or types
    before, now = _rows_by_part(old, types), _rows_by_part(new, types)
    parts, rows = _paired_parts(old, new, before, now), dict[int, int]()
    for part, partner in parts.items():
        olds, news = before[part], now[partner]
        if plan.unit == "document" and len(olds) == len(news) == 1:
            pairs = {0: 0}
        else:
            number = old.identities[part][0]
            same = bool(number) and number == new.identities[partner][0]
            pairs = align([*olds.values()], [*news.values()], [*types.values()], same_document=same)
        old_numbers, new_numbers = list(olds), list(news)
        rows |= {old_numbers[one]: new_numbers[other] for one, other in pairs.items()}
    return Moves(rows, parts)


def _rows_by_part(hashes: Hashes, names: Iterable[str]) -> dict[int, dict[int, Values]]:
    columns = [hashes.columns[name] for name in names]
    rows: dict[int, dict[int, Values]] = defaultdict(dict)
    for number, part in enumerate(hashes.parts):
        rows[part][number] = tuple(column[number] for column in columns)
    return rows


def _paired_parts(
    old: Hashes, new: Hashes, before: dict[int, dict[int, Values]], now: dict[int, dict[int, Values]]
) -> dict[int, int]:
    if len(old.identities) == len(new.identities) == 1:
        ((part, earlier),), ((partner, later),) = old.identities.items(), new.identities.items()
        # With another number and another date, it is another document under the same file name.
        other = all(one and two and one != two for one, two in zip(earlier, later, strict=True))
        return {} if other else {part: partner}
    # A part is known by its number, else by its date, else by its rows.
    olds, news = (
        [
            (number or date, date, _hash(repr([*rows[part].values()])))
            for part, (number, date) in hashes.identities.items()
        ]
        for hashes, rows in ((old, before), (new, now))
    )
    pairs = align(olds, news, ["text", "number", "number"])
    old_parts, new_parts = list(old.identities), list(new.identities)
    return {old_parts[one]: new_parts[other] for one, other in pairs.items()}
