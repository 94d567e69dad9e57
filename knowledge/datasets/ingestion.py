"""Appends rows to a table, or replaces its rows, all or nothing."""

import csv
import hashlib
import io
import json
from dataclasses import asdict, replace
from decimal import Decimal
from typing import Any

from django.db import transaction
from django.db.models import Sum
from django.utils import timezone
from django.utils.translation import gettext as _

from knowledge.datasets.catalogue import find_name, tables_of
from knowledge.datasets.cells import as_line, canonical, places_of
from knowledge.datasets.loader.outcome import MOST_COLUMNS
from knowledge.datasets.models import Batch, Receipt, Sheet
from knowledge.datasets.transforms import check_transforms, editable_sheet
from knowledge.documents import put_document
from knowledge.models import Collection, Content
from knowledge.paths import clean_path
from knowledge.scope import Scope, not_available
from knowledge.sharing import lock_collections
from knowledge.source_lock import require_not_synced
from knowledge.sql_tables import Column, Type, joined_columns
from knowledge.storage import MB, Room
from tenants.audit import audit
from tenants.errors import Conflict, Refusal
from tenants.models import Member

MOST_ROWS = 100_000
MOST_CELLS = 5_000_000
LONGEST_ROW = 1_000_000
# Every query of the table copies these rows out of PostgreSQL.
MOST_MB_PER_TABLE = 100
Row = dict[str, Any]


def ingest_rows(
    *,
    actor: Member,
    collection: Collection,
    table: str,
    rows: list[Row],
    mode: str = "append",
    types: dict[str, Type] | None = None,
    key: str = "",
) -> dict[str, Any]:
    """Creates the table if needed, with a document that holds its permissions. `types` is by column."""
    if not collection.datasets:
        raise Refusal(_("Only a dataset collection takes rows."))
    if len(rows) > MOST_ROWS:
        raise Refusal(_("One call takes at most %(limit)s rows. Split it.") % {"limit": MOST_ROWS})
    key = key and _hash([collection.pk, actor.pk, key])
    request = _hash([table.lower(), mode, types, rows])
    with transaction.atomic():
        # Serialise calls, so that the second of two with the same idempotency key finds the first's receipt.
        lock_collections(collection.pk)
        require_not_synced(collection.pk)
        scope = Scope.for_member(actor)
        tables = tables_of(scope, collection)
        name = find_name(tables, table)
        sheet = editable_sheet(actor, tables, name) if name else None
        if key and (receipt := Receipt.objects.filter(key=key).first()):
            if receipt.request != request:
                raise Conflict(_("This idempotency key was used for another request. Use a new one."))
            return dict(receipt.answer, repeated=True)
        columns = list(tables[name].columns) if name else _new_columns(rows, types or {})
        sheet = sheet or _new_sheet(actor, collection, table, columns)
        if mode == "replace":
            sheet.batches.all().delete()
            Sheet.objects.filter(pk=sheet.pk).update(replaced=sheet.document.content_id)
        if rows or mode == "replace" or not name:
            _store(sheet, columns, rows)
        earlier = (tables[name].row_count or 0) if name and mode == "append" else 0
        answer = {
            "table": name or table,
            "mode": mode,
            "written": len(rows),
            "row_count": earlier + len(rows),
        }
        if key:
            Receipt.objects.create(sheet=sheet, key=key, request=request, answer=answer)
        action = "rows.replaced" if mode == "replace" else "rows.appended"
        audit(actor, action, collection=collection.name, document=sheet.document_id, rows=len(rows))
    for finding in check_transforms(sheet.document):
        finding.record()
    return dict(answer, repeated=False)


def _hash(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()


def _new_columns(rows: list[Row], types: dict[str, Type]) -> list[Column]:
    """A JSON string is text unless `types` says otherwise."""
    kinds: dict[type, Type] = {bool: "boolean", int: "integer", Decimal: "number", float: "number"}
    seen = {(name, type(value)) for row in rows for name, value in row.items() if value is not None}
    found = joined_columns([[Column(name, kinds.get(kind, "text")) for name, kind in seen]])
    inferred = {column.name.lower(): column.type for column in found}
    names = list(dict.fromkeys([*types, *(name for row in rows for name in row)]))
    fit = all(name.strip() and name.isprintable() and len(name) <= 200 for name in names)
    if not (fit and 0 < len(names) == len({name.lower() for name in names}) <= MOST_COLUMNS):
        message = _("A new table needs 1 to %(limit)s columns with distinct names of 1 to 200 characters.")
        raise Refusal(message % {"limit": MOST_COLUMNS})
    return [Column(name, types.get(name) or inferred.get(name.lower(), "text")) for name in names]


def _new_sheet(actor: Member, collection: Collection, table: str, columns: list[Column]) -> Sheet:
    path = clean_path(f"{table}.csv")
    if "/" in path or path != f"{table}.csv":
        raise Refusal(_("Enter a name without slashes."))
    if Scope.for_member(actor).documents().filter(collection=collection, path=path).exists():
        message = _(
            "“%(name)s” exists, but is not a table of this name now. List the tables to see their names."
        )
        raise Refusal(message % {"name": path})
    if Scope.for_system(collection).documents().filter(path=path).exists():
        raise not_available(table)
    header = io.StringIO()
    csv.writer(header, quoting=csv.QUOTE_ALL).writerow(column.name for column in columns)
    file = io.BytesIO(f"sep=,\r\n{header.getvalue()}".encode())
    document = put_document(actor=actor, collection=collection, path=path, opener=lambda: file)
    Content.objects.filter(pk=document.content_id).update(state=Content.State.READY)
    return Sheet.objects.create(document=document, header_row=1, arrived_at=timezone.now())


def _store(sheet: Sheet, columns: list[Column], rows: list[Row]) -> None:
    positions = {column.name.lower(): at for at, column in enumerate(columns)}
    if len(rows) * len(columns) > MOST_CELLS:
        raise Refusal(
            _("One call takes at most %(limit)s rows. Split it.") % {"limit": MOST_CELLS // len(columns)}
        )
    places, lines = [column.places for column in columns], []
    for number, row in enumerate(rows, 1):
        texts: list[str | None] = [None] * len(columns)
        for name, value in row.items():
            if (at := positions.get(name.lower())) is None:
                message = _("Row %(row)s: the table has no column “%(column)s”. Nothing was written.")
                raise Refusal(message % {"row": number, "column": repr(name[:200])[1:-1]})
            texts[at] = _checked(value, columns[at], number)
            if columns[at].type == "number":
                places[at] = max(places[at], places_of(texts[at]))
        lines.append(as_line(texts))
    text = "".join(lines)
    size = len(text.encode())
    if max(map(len, lines), default=0) > LONGEST_ROW:
        raise Refusal(
            _("A row may have at most %(limit)s characters. Nothing was written.") % {"limit": LONGEST_ROW}
        )
    if size + (sheet.batches.aggregate(size=Sum("size"))["size"] or 0) > MOST_MB_PER_TABLE * MB:
        message = _("A table takes at most %(limit)s MB of rows this way. Upload them as a file.")
        raise Refusal(message % {"limit": MOST_MB_PER_TABLE})
    Room().take("", size)
    stored = [asdict(replace(c, places=p)) | {"empty": False} for c, p in zip(columns, places, strict=True)]
    Batch.objects.create(sheet=sheet, columns=stored, rows=len(rows), size=size, lines=text)


def _checked(value: Any, column: Column, number: int) -> str | None:
    try:
        if isinstance(value, list | dict):
            raise ValueError
        return canonical(value, column.type)
    except ValueError:
        message = _(
            "Row %(row)s: %(value)s does not fit the column “%(column)s” (%(type)s). Numbers have a decimal "
            "point and dates the form 2025-12-31. Nothing was written."
        )
        details = {"row": number, "value": repr(str(value)[:80]), "column": column.name, "type": column.type}
        raise Refusal(message % details) from None
