"""Suspends a tenant together with its work, and deletes it."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from django.apps import apps
from django.contrib.auth import models as auth
from django.core.files.storage import FileSystemStorage, default_storage
from django.db import connection, models, transaction
from django.utils.translation import gettext as _

from jobs.leases import LeaseLost
from jobs.models import Job, Queue, Run
from jobs.registry import detached_kinds
from jobs.runs import add_job, fail_runs, starting
from jobs.wakeups import wake
from jobs.work import Work, job
from tenants.audit import audit, audit_platform
from tenants.errors import Refusal
from tenants.isolation import in_tenant
from tenants.models import AuditEntry, Group, Member, Tenant, User
from tenants.roles import require_sysadmin

DELETE = "jobs.delete_tenant"


def _suspended() -> str:
    return _("This was stopped because a sysadmin suspended the tenant.")


def _require_not_deleting(tenant: Tenant) -> None:
    tenant.refresh_from_db()
    if tenant.deleting:
        raise Refusal(_("The tenant “%(name)s” is being deleted.") % {"name": tenant.name})


def suspend_tenant(*, actor: User, tenant: Tenant) -> None:
    """Running answers are stopped. Imports are paused, since stopping one would leave its files unread."""
    require_sysadmin(actor)
    _require_not_deleting(tenant)
    _set_suspended(actor, tenant, True)
    with in_tenant(tenant.pk):
        fail_runs(Run.objects.exclude(kind__in=detached_kinds()), _suspended)


def resume_tenant(*, actor: User, tenant: Tenant) -> None:
    require_sysadmin(actor)
    _require_not_deleting(tenant)
    _set_suspended(actor, tenant, False)
    for queue in Queue:
        transaction.on_commit(lambda queue=queue: wake(queue))  # type: ignore[misc]


@transaction.atomic
def _set_suspended(actor: User, tenant: Tenant, suspended: bool) -> None:
    if tenant.suspended != suspended:
        tenant.suspended = suspended
        tenant.save(update_fields=["suspended"])
        audit_platform(actor, tenant, "tenant.suspended" if suspended else "tenant.resumed")


@transaction.atomic
def delete_tenant(*, actor: User, tenant: Tenant, confirmation: str) -> None:
    """Closes the tenant at once; a worker removes it. `confirmation` must repeat its technical name."""
    require_sysadmin(actor)
    if confirmation.strip() != tenant.slug:
        raise Refusal(_("To delete the tenant, enter its technical name “%(name)s”.") % {"name": tenant.slug})
    tenant.suspended = tenant.deleting = True
    tenant.save(update_fields=["suspended", "deleting"])
    with in_tenant(tenant.pk):
        fail_runs(Run.objects.exclude(kind=DELETE), _suspended)
        if not Job.objects.filter(tenant=tenant, kind=DELETE, state__in=Job.OPEN).exists():
            with starting(DELETE, member=None) as run:
                add_job(run, DELETE)
    with in_tenant(None):
        audit(actor, "tenant.deleted", tenant=tenant.slug)


@job(DELETE, Queue.CPU)
def remove_tenant(work: Work) -> None:
    with transaction.atomic():
        # The lock prevents a concurrent write from adding a row or a file during the deletion.
        tenant = Tenant.objects.select_for_update().get(pk=work.run.tenant_id, deleting=True)
        # Files first: if this attempt dies, the rows tell the next one what is left.
        _remove_files(tenant)
        _remove_rows(tenant)
    # This job's own row went with the rest, so there is nothing to commit.
    raise LeaseLost


def _tenant_tables() -> list[type[models.Model]]:
    return [
        model
        for model in apps.get_models()
        if not model._meta.proxy and any(field.attname == "tenant_id" for field in model._meta.fields)
    ]


def _remove_files(tenant: Tenant) -> None:
    """The whole folder, with the files that an interrupted upload left without a row."""
    if not isinstance(default_storage, FileSystemStorage):
        _remove_from_bucket(str(tenant.pk))
    elif (folder := Path(default_storage.path(str(tenant.pk)))).exists():
        shutil.rmtree(folder)


def _remove_from_bucket(folder: str) -> None:
    folders, files = default_storage.listdir(folder)
    with ThreadPoolExecutor(8) as pool:
        for start in range(0, len(files), 1000):
            list(
                pool.map(default_storage.delete, [f"{folder}/{name}" for name in files[start : start + 1000]])
            )
    for below in folders:
        _remove_from_bucket(f"{folder}/{below}")


def _remove_rows(tenant: Tenant) -> None:
    """In plain SQL, because Django's cascade loads every row. Foreign keys are checked at the commit."""
    groups = list(Group.objects.values_list("auth_group_id", flat=True))
    users = list(tenant.members.values_list("user_id", flat=True))
    with connection.cursor() as cursor:
        for model in _tenant_tables():
            # Tables without a tenant may point to members, and the audit log goes only with the tenant.
            if model not in (Member, AuditEntry):
                table = connection.ops.quote_name(model._meta.db_table)
                cursor.execute(f"DELETE FROM {table} WHERE tenant_id = %s", [tenant.pk])
    with in_tenant(None):
        auth.Group.objects.filter(pk__in=groups).delete()
        tenant.delete()
        User.objects.filter(pk__in=users, memberships=None, is_superuser=False).delete()
