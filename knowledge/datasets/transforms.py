"""Saves a SELECT as the view `<table>_clean`, and checks it again whenever its tables change."""

from dataclasses import asdict, dataclass
from typing import Any

from django.db import transaction
from django.db.models.signals import post_delete
from django.dispatch import receiver
from django.utils.translation import gettext as _

from knowledge.datasets.catalogue import name_of, tables_of
from knowledge.datasets.models import Load, Sheet, Transform
from knowledge.datasets.query_runner import query_rows, tables_read
from knowledge.datasets.switch import require_queries
from knowledge.models import Collection, Document, Role
from knowledge.scope import Scope, not_available
from knowledge.sharing import lock_collections, require_role
from knowledge.sql_tables import Column, Table
from tenants.audit import audit
from tenants.errors import Busy, Forbidden, Refusal
from tenants.models import Member


def editable_sheet(actor: Member | None, tables: dict[str, Table], name: str) -> Sheet:
    """The sheet behind one of the actor's tables, if they may edit its document."""
    sheet_id = tables[name_of(tables, name)].sheet_id
    if sheet_id is None:
        raise Refusal(_("“%(name)s” is not the table of a file. Name such a table.") % {"name": name})
    sheet = Sheet.objects.select_related("document__content").filter(pk=sheet_id).first()
    if sheet is None:
        raise not_available(name)
    require_role(actor, sheet.document, Role.EDITOR)
    return sheet


def _columns(inputs: dict[str, Table], sql: str) -> list[dict[str, Any]]:
    result = query_rows(inputs, sql, limit=0, thorough=True)
    return [asdict(Column.from_sql(*pair)) for pair in zip(result.columns, result.types, strict=True)]


def _require_replaceable(sheet: Sheet, tables: dict[str, Table]) -> None:
    """Nobody overwrites a transform that they cannot read."""
    inputs = Transform.objects.filter(sheet=sheet).values_list("inputs", flat=True).first() or {}
    hidden = set(inputs.values()) - {table.sheet_id for table in tables.values()}
    present = Sheet.objects.filter(pk__in=hidden, document__collection=sheet.document.collection_id)
    if present.exclude(load=None, batches=None).exists():
        raise Forbidden(_("Only someone who can read all tables of this transform can change it."))


def save_transform(*, scope: Scope, collection: Collection, table: str, query: str) -> str:
    """Acts as the scope's member, and returns the view's name. The query has to work on all rows."""
    require_queries()
    tables = tables_of(scope, collection)
    sheet = editable_sheet(scope.member, tables, table)
    _require_replaceable(sheet, tables)
    inputs = {spelling.lower(): tables[name] for spelling, name in tables_read(tables, query).items()}
    if any(source.sheet_id is None for source in inputs.values()):
        raise Refusal(_("A transform reads the tables of files, and no other view."))
    values = {
        "sql": query,
        "inputs": {name: source.sheet_id for name, source in inputs.items()},
        "columns": _columns(inputs, query),
        "error": "",
    }
    with transaction.atomic():
        lock_collections(collection.pk)
        require_role(scope.member, sheet.document, Role.EDITOR)
        Transform.objects.update_or_create(sheet=sheet, defaults=values)
        audit(scope.member, "transform.saved", collection=collection.name, document=sheet.document_id)
    name, views = name_of(tables, table), tables_of(scope, collection)
    return next(
        (key for key, view in views.items() if view.source.get("transform_of") == name), f"{name}_clean"
    )


@transaction.atomic
def remove_transform(*, scope: Scope, collection: Collection, table: str) -> None:
    tables = tables_of(scope, collection)
    sheet = editable_sheet(scope.member, tables, table)
    _require_replaceable(sheet, tables)
    if Transform.objects.filter(sheet=sheet).delete()[0]:
        audit(scope.member, "transform.removed", collection=collection.name, document=sheet.document_id)


def transforms_reading(document: Document) -> list[Transform]:
    own = set(document.sheets.values_list("pk", flat=True))
    nearby = Transform.objects.filter(sheet__document__collection=document.collection_id)
    return [transform for transform in nearby if own & set(transform.inputs.values())]


@receiver(post_delete, sender=Load)
@receiver(post_delete, sender=Sheet)
def _forget_errors(instance: Load | Sheet, **_others: Any) -> None:
    """Clears stored errors when rows are deleted, since an error may quote a cell of any input table."""
    sheet_id = instance.sheet_id if isinstance(instance, Load) else instance.pk
    failing = Transform.objects.exclude(error="")
    if quoting := [pk for pk, inputs in failing.values_list("pk", "inputs") if sheet_id in inputs.values()]:
        failing.filter(pk__in=quoting).update(error="")


@dataclass(frozen=True)
class TransformCheck:
    transform: Transform
    columns: list[dict[str, Any]]
    error: str = ""

    def record(self) -> None:
        unchanged = Transform.objects.filter(pk=self.transform.pk, sql=self.transform.sql)
        inputs = set(self.transform.inputs.values())
        gone = Sheet.objects.filter(pk__in=inputs).count() < len(inputs)
        unchanged.update(columns=self.columns, error="" if gone else self.error)


def check_transforms(document: Document) -> list[TransformCheck]:
    """Runs the transforms that read the document. Only people who may read all input tables see an error."""
    transforms, findings = transforms_reading(document), []
    tables = tables_of(Scope.for_system(document.collection), document.collection) if transforms else {}
    by_sheet = {table.sheet_id: table for table in tables.values()}
    for transform in transforms:
        inputs = {name: by_sheet[pk] for name, pk in transform.inputs.items() if pk in by_sheet}
        try:
            findings.append(TransformCheck(transform, _columns(inputs, transform.sql)))
        except Busy:
            findings.append(TransformCheck(transform, transform.columns))
        except Refusal as refusal:
            findings.append(TransformCheck(transform, transform.columns, str(refusal)))
    return findings
