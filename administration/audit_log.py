"""Reads the audit log, and formats its entries with the names of roles, blueprints and settings."""

from collections import defaultdict
from datetime import date
from typing import Any

from django.db.models import Q, QuerySet, TextField
from django.db.models.functions import Cast
from django.utils.text import Truncator
from django.utils.translation import gettext as _

from agents.blueprints import blueprints
from agents.setting_types import settings_of
from knowledge.models import Role
from providers.models import TASKS, Endpoint
from tenants.audit_messages import SENTENCES
from tenants.isolation import current_tenant_id
from tenants.models import AuditEntry, Member, Tenant, User
from tenants.roles import require_admin_or_sysadmin


def audit_entries(
    actor: Member | User,
    *,
    area: str = "",
    search: str = "",
    first: date | None = None,
    last: date | None = None,
) -> QuerySet[AuditEntry]:
    """The current tenant's entries, or the platform's, newest first."""
    require_admin_or_sysadmin(actor)
    entries = AuditEntry.objects.filter(tenant=current_tenant_id())
    if area:
        entries = entries.filter(action__in=list(SENTENCES[area]))
    if search:
        entries = entries.alias(text=Cast("details", TextField()))
        entries = entries.filter(Q(actor__icontains=search) | Q(text__icontains=search))
    if first:
        entries = entries.filter(at__date__gte=first)
    if last:
        entries = entries.filter(at__date__lte=last)
    return entries.order_by("-pk")


def entry_message(entry: AuditEntry) -> str:
    details = entry.details
    sentence = next((area[entry.action] for area in SENTENCES.values() if entry.action in area), None)
    if sentence is None:
        return f"{entry.action}: {_changes(details, {})}"
    names: dict[str, dict[Any, Any]] = {
        "role": dict(Role.choices) | {"reviewer": _("Reviewer")},
        "task": dict(TASKS),
        "kind": {
            "confirm": _("confirmed"),
            "reject": _("rejected"),
            "correct": _("corrected"),
            "add": _("added"),
        },
        "format": {"clipboard": _("clipboard"), "csv": "CSV", "xlsx": "Excel", "json": "JSON", "zip": "ZIP"},
        "blueprint": {name: blueprint.title for name, blueprint in blueprints.items()},
    }
    words = {
        key: names[key].get(value, value) if key in names else _value(value) for key, value in details.items()
    }
    if isinstance(details.get("values"), dict):
        words["values"] = _changes(details["values"], _labels(entry))
    return str(sentence) % defaultdict(lambda: "–", words, place=_place(details))


def _place(details: dict[str, Any]) -> str:
    """Where an entry happened. It says "a document in …", since an admin may not see the name."""
    parts = (details.get(key) for key in ("collection", "folder"))
    place = _("“%(path)s”") % {"path": "/".join(part for part in parts if isinstance(part, str))}
    if "document" in details:
        return _("a document in %(place)s") % {"place": place}
    return _("a folder in %(place)s") % {"place": place} if isinstance(details.get("folder"), int) else place


def _labels(entry: AuditEntry) -> dict[str, Any]:
    model = Endpoint if entry.action.startswith("endpoint.") else Tenant
    blueprint = blueprints.get(entry.details.get("blueprint", ""))
    return {
        **{field.name: field.verbose_name for field in model._meta.fields},
        **{
            setting.name: setting.shown.label
            for setting in (settings_of(blueprint.settings) if blueprint else ())
        },
        "key": _("API key"),
        "collections": _("Collections"),
        "bases": _("Knowledge bases"),
        "groups": _("Groups"),
        "all_collections": _("All collections"),
        "open_to_all": _("Open to all members"),
    }


def _changes(values: dict[str, Any], labels: dict[str, Any]) -> str:
    return "; ".join(f"{labels.get(name, name)} → {_value(value)}" for name, value in values.items())


def _value(value: Any) -> str:
    if isinstance(value, bool):
        return _("yes") if value else _("no")
    text = ", ".join(map(str, value)) if isinstance(value, list) else "" if value is None else str(value)
    return Truncator(text).chars(300) or "–"
