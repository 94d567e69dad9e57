"""Changes endpoints, task models and allowed addresses: the tenant's inside it, the platform's outside."""

from collections.abc import Mapping
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from providers.addresses import parse_address, permission
from providers.connection import is_key
from providers.error_messages import model_error_message
from providers.models import TASKS, AllowedAddress, Endpoint, TaskModel, allowed_patterns
from providers.modes import checked_modes
from tenants.audit import audit
from tenants.errors import Refusal, no_such_entry
from tenants.isolation import current_tenant_id
from tenants.models import Member, Tenant, User
from tenants.roles import require_admin_or_sysadmin, require_sysadmin
from tenants.validation import assign

FIELDS = (
    "kind",
    "name",
    "base_url",
    "model",
    "context_tokens",
    "input_price",
    "output_price",
    "currency",
    "location",
)
LONGEST_KEY = 4000


def own_endpoints() -> QuerySet[Endpoint]:
    return Endpoint.objects.filter(tenant=current_tenant_id()).order_by("name")


def choosable_endpoints(kind: str = Endpoint.Kind.CHAT) -> QuerySet[Endpoint]:
    """The tenant's own, then the platform's."""
    return Endpoint.objects.filter(kind=kind).order_by("tenant", "name")


def endpoint_label(endpoint: Endpoint) -> str:
    of_platform = _("Platform") if endpoint.tenant_id != current_tenant_id() else ""
    remarks = ", ".join(filter(None, [of_platform, endpoint.location]))
    return f"{endpoint.name} ({remarks})" if remarks else endpoint.name


def require_own(actor: Member | User, endpoint: Endpoint) -> None:
    require_admin_or_sysadmin(actor)
    if endpoint.tenant_id != current_tenant_id():
        raise no_such_entry()


@transaction.atomic
def save_endpoint(
    *, actor: Member | User, endpoint: Endpoint | None = None, key: str | None = None, **values: Any
) -> Endpoint:
    """Takes any of `FIELDS`, and `modes`. A key of None keeps the stored one, an empty key removes it."""
    new = endpoint is None
    endpoint = endpoint or Endpoint()
    require_own(actor, endpoint)
    if not new:
        endpoint.refresh_from_db()
    values["kind"] = values.get("kind") or endpoint.kind
    changed = assign(endpoint, {name: values.get(name, getattr(endpoint, name)) for name in FIELDS})
    if "modes" in values:
        changed += assign(endpoint, {"modes": checked_modes(values["modes"])})
    if "kind" in changed and not new:
        raise Refusal(_("A model's kind cannot be changed. Add another model instead."))
    if endpoint.tenant_id and not permission(endpoint.base_url, allowed_patterns(endpoint.tenant_id)):
        raise Refusal(model_error_message("address_not_allowed"))
    if own_endpoints().filter(name=endpoint.name).exclude(pk=endpoint.pk).exists():
        raise Refusal(_("The name “%(name)s” is taken.") % {"name": endpoint.name})
    if key is not None:
        if not is_key(key.strip()) or len(key) > LONGEST_KEY:
            raise Refusal(_("This cannot be an API key. Copy it again, without line breaks or other text."))
        endpoint.set_key(key)
        changed.append("key")
    elif "base_url" in changed and endpoint.encrypted_key:
        raise Refusal(_("The address has changed, so enter the API key again, or remove it."))
    if {"base_url", "model"}.intersection(changed):
        endpoint.supports_tools = endpoint.supports_json_schema = None
    endpoint.currency = endpoint.currency.upper()
    endpoint.save()
    if new:
        audit(actor, "endpoint.created", name=endpoint.name, address=endpoint.base_url)
    elif changed:
        shown = {name: "•••" if name == "key" else str(getattr(endpoint, name)) for name in changed}
        audit(actor, "endpoint.changed", name=endpoint.name, values=shown)
    return endpoint


@transaction.atomic
def delete_endpoint(*, actor: Member | User, endpoint: Endpoint) -> None:
    require_own(actor, endpoint)
    audit(actor, "endpoint.deleted", name=endpoint.name)
    endpoint.delete()


def task_models() -> dict[str, int | None]:
    """The endpoint's id for each task that has a choice here. None: that endpoint was deleted."""
    return dict(TaskModel.objects.filter(tenant=current_tenant_id()).values_list("task", "endpoint_id"))


@transaction.atomic
def set_task_models(*, actor: Member | User, endpoints: Mapping[str, Endpoint | None]) -> None:
    """None clears a task's model. Tasks that are not listed stay unchanged."""
    require_admin_or_sysadmin(actor)
    before, here = task_models(), TaskModel.objects.filter(tenant=current_tenant_id())
    for task, _label in TASKS:
        if task not in endpoints:
            continue
        if (endpoint := endpoints[task]) is None:
            if here.filter(task=task).delete()[0]:
                audit(actor, "task_model.removed", task=task)
        elif before.get(task) != endpoint.pk:
            if endpoint.tenant_id is not None:
                require_own(actor, endpoint)
            if endpoint.kind != Endpoint.Kind.CHAT:
                raise Refusal(_("An embedding model cannot do this task. Choose a chat model."))
            here.update_or_create(task=task, defaults={"endpoint": endpoint})
            audit(actor, "task_model.set", task=task, name=endpoint.name)


@transaction.atomic
def allow_address(*, actor: User | None, pattern: str, only_for: Tenant | None = None) -> AllowedAddress:
    require_sysadmin(actor)
    pattern = pattern.strip().removesuffix("/")
    if len(pattern) > 500 or not parse_address(pattern):
        raise Refusal(
            _("Write the address like https://api.example.com/v1 or https://*.example.com, without ? or @.")
        )
    allowed, created = AllowedAddress.objects.get_or_create(pattern=pattern, only_for=only_for)
    if created:
        audit(actor, "address.allowed", address=pattern, **({"tenant": only_for.slug} if only_for else {}))
    return allowed


@transaction.atomic
def disallow_address(*, actor: User, allowed: AllowedAddress) -> None:
    require_sysadmin(actor)
    audit(actor, "address.disallowed", address=allowed.pattern)
    allowed.delete()
