"""Reloads a table on an editor's request, with its current or a new header row and types."""

import tempfile

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from host.limited import ChildDied
from knowledge.datasets.catalogue import tables_of
from knowledge.datasets.load_job import layouts_of, read_tables, store_tables
from knowledge.datasets.loader.outcome import CHOICES, HEAD_ROWS, SheetLayout
from knowledge.datasets.models import Load, Sheet
from knowledge.datasets.process_limit import process_slot
from knowledge.datasets.transforms import check_transforms, editable_sheet
from knowledge.failures import failure_message
from knowledge.imports import Failure
from knowledge.models import Collection, Content, Role
from knowledge.scope import Scope
from knowledge.sharing import lock_collections, require_role
from tenants.audit import audit
from tenants.errors import Refusal

# Someone waits for the answer.
SECONDS = 120


def reload_table(
    *, scope: Scope, collection: Collection, table: str, layout: SheetLayout | None = None
) -> None:
    """Acts as the scope's member. If the file cannot be loaded this way, everything stays as it is."""
    sheet = editable_sheet(scope.member, tables_of(scope, collection), table)
    document, content = sheet.document, sheet.document.content
    before = layouts_of(document)
    if layout:
        _check(layout, getattr(sheet, "load", None))
    with tempfile.TemporaryDirectory(prefix="auslese-load-") as folder:
        try:
            with process_slot():
                wanted = before | ({sheet.name: layout} if layout else {})
                outcome = read_tables(content, document.name, wanted, folder, seconds=SECONDS)
        except ChildDied:
            outcome = Failure("interrupted")
        if isinstance(outcome, Failure):
            raise Refusal(failure_message(outcome.code, outcome.detail))
        with transaction.atomic():
            lock_collections(collection.pk)
            require_role(scope.member, document, Role.EDITOR)
            current = Content.objects.filter(pk=content.pk, state=Content.State.READY)
            settled = scope.documents().filter(pk=document.pk, content=content, incoming=None)
            if not (current.select_for_update(no_key=True) and settled and layouts_of(document) == before):
                raise Refusal(_("The file is being changed by someone else. Try again in a moment."))
            if layout:
                Sheet.objects.filter(pk=sheet.pk).update(header_row=layout.header_row, types=layout.types)
            store_tables(document, content, outcome, timezone.now())
            audit(scope.member, "dataset.reloaded", collection=collection.name, document=document.pk)
    for finding in check_transforms(document):
        finding.record()


def _check(layout: SheetLayout, load: Load | None) -> None:
    # A sheet's later table starts further down.
    limit = HEAD_ROWS + (load.head[0][0] - 1 if load and load.head else 0)
    if layout.header_row is not None and not 0 <= layout.header_row <= limit:
        raise Refusal(_("The header must be within the first %(limit)s rows.") % {"limit": limit})
    if not set(layout.types.values()) <= set(CHOICES):
        raise Refusal(_("A column's type is one of: %(types)s.") % {"types": ", ".join(CHOICES)})
