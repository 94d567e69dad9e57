"""Lets a person say which contract an amendment belongs to, and shows a row's family in the side panel."""

from typing import Any

from django.db import transaction
from django.utils.translation import gettext as _

from extraction.pipeline.visible_rows import Findings
from extraction.plan import Column
from knowledge.scope import not_available
from tables.results.access import audit_details, table_for
from tables.results.changes import changed
from tables.results.edit_writer import EditWriter
from tables.results.families import MOST_NAMED, Paper, papers_of
from tables.results.history import shown_value
from tables.results.locales import Formats
from tables.results.models import Edit
from tables.results.table import Row
from tenants.audit import audit
from tenants.errors import Refusal
from tenants.models import Member


def _papers(findings: Findings) -> dict[str, Paper]:
    papers = papers_of(table_for(findings), findings.extraction, findings.scope.documents())
    return {paper.key: paper for paper in papers}


@transaction.atomic
def link(*, actor: Member, findings: Findings, amendment: str, contract: str | None) -> None:
    """Both by `Paper.key`. Without a contract, the amendment gets a row of its own."""
    table, papers = EditWriter(actor, findings).table, _papers(findings)
    for key in filter(None, (amendment or "?", contract)):
        if key not in papers:
            raise not_available(key)
    own, target = papers[amendment], papers.get(contract or "")
    if target and (target is own or target.amends or target.agreement.is_amendment):
        raise Refusal(_("An amendment can only be linked to a contract."))
    if target and any(own in paper.amends for paper in papers.values()):
        raise Refusal(_("This contract has amendments of its own. Link those elsewhere first."))
    Edit.objects.create(
        table=table,
        document_id=own.document_id,
        content_id=own.content_id,
        kind=Edit.Kind.LINK,
        record_data={"cells": {}, "part": own.part},
        cell_data={"contract": target and [target.document_id, target.part]},
        by=actor.user.email,
    )
    audit(actor, "table.changed", **audit_details(findings), document=own.document_id, kind="link", rows=1)
    changed(table, entries=[own.entry_id, *(each.entry_id for each in [target, *own.amends] if each)])


def family_context(findings: Findings, row: Row, column: Column, formats: Formats) -> dict[str, Any]:
    papers, key = _papers(findings), f"{row.document.entry_id}.{row.part}"
    steps = [(row.document.path, row.original(column))]
    steps += [(each.by.path, each.cell) for each in row.amended.get(column.name, [])]
    return {
        "versions": [
            {"path": path, "cell": cell, "text": shown_value(cell, column, formats)}
            for path, cell in (steps if len(steps) > 1 else [])
        ],
        "naming": findings.scope.documents().filter(pk__in=row.named_by).order_by("path")[:MOST_NAMED],
        "paper": papers.get(key),
        "contracts": sorted(
            (each for each in papers.values() if not (each.amends or each.agreement.is_amendment)),
            key=lambda each: (each.path, each.part),
        ),
    }
