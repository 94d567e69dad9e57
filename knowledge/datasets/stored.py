"""Turns stored sheets and transforms into queryable tables."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import PurePosixPath
from typing import Any

from django.db.models import QuerySet, Sum
from django.utils.translation import gettext as _

from knowledge.datasets.loader.outcome import sheet_and_number
from knowledge.datasets.models import Batch, Load, Sheet, Transform
from knowledge.datasets.notes import note_message
from knowledge.models import Collection
from knowledge.scope import Scope
from knowledge.sql_tables import Column, Part, Table, joined_columns


def columns_in(stored: Sequence[dict[str, Any]]) -> list[Column]:
    return [Column(column["name"], column["type"], column["places"]) for column in stored]


def sheet_tables(scope: Scope, collection: Collection) -> Iterator[Table]:
    if not collection.datasets:
        return
    sheets = Sheet.objects.filter(document__in=scope.documents())
    batches = defaultdict(list)
    groups: QuerySet[Any, Any] = Batch.objects.filter(sheet__in=sheets).values("sheet_id", "columns")
    for group in groups.annotate(count=Sum("rows")).order_by("columns"):
        batches[group["sheet_id"]].append(group)
    for sheet in (
        sheets.select_related("document", "load").defer("load__head").order_by("document__path", "pk")
    ):
        load = getattr(sheet, "load", None)
        if load or batches[sheet.pk]:
            yield _table(sheet, load, batches[sheet.pk])


def _table(sheet: Sheet, load: Load | None, batches: list[dict[str, Any]]) -> Table:
    path = PurePosixPath(sheet.document.path)
    folders = list(reversed(path.parts[:-1]))
    title, number = sheet_and_number(sheet.name)
    by_sheet = load.one_of_several if load else bool(title)
    in_use = load if load and sheet.replaced_id != load.content_id else None
    stored = [*(load.columns if load else []), *(column for group in batches for column in group["columns"])]
    # An empty column does not affect the type.
    filled = {c.name.lower(): c for c in joined_columns([columns_in([c for c in stored if not c["empty"]])])}
    columns = [filled.get(column.name.lower(), column) for column in joined_columns([columns_in(stored)])]
    return Table(
        columns,
        partial(_parts, sheet, in_use, columns),
        name=(title if by_sheet and title else path.stem) + (f"_{number}" if number > 1 else ""),
        arrival=sheet.arrived_at.timestamp() if sheet.arrived_at else 0,
        prefixes=[path.stem, *folders] if by_sheet else folders,
        notes=[note_message(note) for note in in_use.notes if note["code"] not in _ROUTINE] if in_use else [],
        remarks=[note_message(note) for note in in_use.notes if note["code"] in _ROUTINE] if in_use else [],
        currency=next(
            (n["column"] for n in (in_use.notes if in_use else ()) if n["code"] == "currencies"), ""
        ),
        documents=[sheet.document_id],
        row_count=(in_use.rows if in_use else 0) + sum(group["count"] for group in batches),
        source={"file": str(path)} | ({"sheet": title} if title else {}),
        sheet_id=sheet.pk,
    )


# These change no answer, so a query's result does not repeat them.
_ROUTINE = {"above_header", "empty_rows", "repeated_headers", "leading_zeros", "long_ids", "short_rows"}


def _parts(sheet: Sheet, load: Load | None, columns: list[Column]) -> Iterator[Part]:
    final = {column.name.lower(): column for column in columns}

    def typed(stored: list[dict[str, Any]]) -> list[Column]:
        return [final.get(column.name.lower(), column) for column in columns_in(stored)]

    # One statement reads the batches with the sheet's state, so that a replacement is seen whole or not.
    found = Sheet.objects.filter(pk=sheet.pk).order_by("batches__pk")
    entries = found.values_list("replaced_id", "batches__columns", "batches__lines")
    for at, (replaced, stored, lines) in enumerate(entries):
        if not at and load and replaced != load.content_id:
            yield Part(sheet.document_id, file=load.file, columns=typed(load.columns))
        if lines:
            yield Part(sheet.document_id, lines=lines, columns=typed(stored))


def _currency_of_view(inputs: Iterable[Table], columns: list[dict[str, Any]]) -> str:
    names = {column["name"].lower() for column in columns}
    return next((table.currency for table in inputs if table.currency.lower() in names), "")


def transform_views(tables: dict[str, Table]) -> list[Table]:
    """Only those who may read all that a view reads get its SQL, its columns and its rows."""
    names = {table.sheet_id: name for name, table in tables.items() if table.sheet_id}
    transforms = list(Transform.objects.filter(sheet__in=names).order_by("sheet_id")) if names else []
    views = []
    for transform in transforms:
        name = names[transform.sheet_id]
        inputs = {key: tables[names[pk]] for key, pk in transform.inputs.items() if pk in names}
        source = {"transform_of": name}
        # A view from an earlier release sorts just after that release's tables, whose arrival time is 0.
        arrival = transform.created_at.timestamp() if transform.created_at else 1
        if len(inputs) < len(transform.inputs):
            problem = _("The transform reads a table that does not exist, or that you cannot read.")
            views.append(
                Table([], list, name=f"{name}_clean", arrival=arrival, source=source, problem=problem)
            )
            continue
        message = _(
            "The transform does not fit the present data, which is complete in “%(table)s”. "
            "Save a corrected one. %(error)s"
        )
        views.append(
            Table(
                columns_in(transform.columns),
                list,
                name=f"{name}_clean",
                documents=[pk for table in (tables[name], *inputs.values()) for pk in table.documents],
                source=source | {"query": transform.sql},
                arrival=arrival,
                currency=_currency_of_view(inputs.values(), transform.columns),
                sql=transform.sql,
                inputs=inputs,
                problem=message % {"table": name, "error": transform.error} if transform.error else "",
            )
        )
    return views
