"""Accepts, dismisses and reopens remarks."""

from django.db import transaction
from django.utils.translation import gettext as _

from extraction.pipeline.visible_rows import Findings
from knowledge.scope import not_available
from tables.results.access import audit_details, require_role, table_for
from tables.results.changes import changed
from tables.results.current_table import CurrentTable
from tables.results.models import Role, Table
from tables.results.remarks.records import State
from tenants.audit import audit
from tenants.errors import Conflict
from tenants.models import Member


@transaction.atomic
def decide_remark(*, actor: Member, findings: Findings, key: str, state: State, seen: str = "") -> None:
    """`seen` is the state that the actor saw."""
    table = Table.objects.select_for_update(no_key=True).get(pk=table_for(findings).pk)
    require_role(actor, table, Role.REVIEWER)
    remark = next((each for each in CurrentTable(findings).remarks if each.key == key), None)
    if remark is None:
        raise not_available(key[:40])
    if state == remark.state:
        return
    if seen not in ("", remark.state):
        message = _("%(who)s has decided on this remark in the meantime. Look at it again.")
        raise Conflict(message % {"who": remark.decision.by})
    document, other = remark.pair or (remark.invoice.file.document_id, None)
    table.remark_decisions.create(
        subject=remark.subject, document_id=document, other_id=other, state=state, by=actor.user.email
    )
    details = {"document": document, "kind": remark.kind, "state": state}
    audit(actor, "table.remark_decided", **audit_details(findings), **details)
    changed(table, entries=[])
