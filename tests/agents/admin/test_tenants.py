from pathlib import Path

import pytest
from django.apps import apps
from django.conf import settings
from django.contrib.auth import models as auth
from django.db import connection
from django.test import Client

from agents.blueprints import enabled_blueprints, withdraw_blueprint
from jobs.models import Job, Run
from knowledge.imports import import_files
from knowledge.models import Content
from providers.models import Endpoint
from tenants.isolation import in_tenant
from tenants.models import AuditEntry, Tenant, User
from tenants.people import add_group, add_member, add_user
from tests.accounts.steps import user_id
from tests.support.admins import Visitor
from tests.support.asking import Chat, invoices
from tests.support.factories import as_files, drain, make_collection, make_member, make_tenant

PAGE = "platform:tenants_tenant"


def test_a_new_tenant_has_its_first_admin_the_default_ceilings_and_no_extraction(as_sysadmin):
    assert not as_sysadmin.submit(f"{PAGE}_add", name="Acme", slug="acme", email="First@example.com")
    tenant = Tenant.objects.get(slug="acme")
    assert (tenant.name, tenant.max_loop_parallelism, tenant.max_loop_items) == ("Acme", 10, 500)
    assert [(m.user.email, m.is_admin) for m in tenant.members.all()] == [("first@example.com", True)]
    assert "/accounts/" in as_sysadmin.read(f"{PAGE}_changelist").partition("Pass this link on")[2]
    with in_tenant(tenant.pk):
        assert "knowledge-extraction" not in [blueprint.name for blueprint in enabled_blueprints()]
    assert (
        "exists" in as_sysadmin.submit(f"{PAGE}_add", name="B", slug="acme", email="b@example.com")["__all__"]
    )
    assert "at least 1" in as_sysadmin.submit(f"{PAGE}_change", tenant.pk, max_concurrent_calls=0)["__all__"]


def test_a_sysadmin_gets_no_link_into_an_existing_account(as_sysadmin, member):
    assert not as_sysadmin.submit(f"{PAGE}_add", name="Acme", slug="acme", email=member.user.email)
    assert "Pass this link on" not in as_sysadmin.read(f"{PAGE}_changelist")


def test_a_first_admins_link_can_be_renewed_until_they_have_signed_in(tenant, as_sysadmin):
    def appoint(email="first@example.com"):
        return as_sysadmin.api("POST", f"platform/tenants/{tenant.slug}/admins/", email=email)["link"]

    def opens(link):
        client = Client()
        client.get(link)
        return bool(user_id(client))

    lost = appoint()
    assert "Renew the link" in as_sysadmin.read(f"{PAGE}_change", tenant.pk)
    assert not as_sysadmin.submit(f"{PAGE}_appoint", tenant.pk, query="renew=first@example.com")
    assert "Pass this link on" in as_sysadmin.read(f"{PAGE}_change", tenant.pk)
    assert (opens(lost), opens(appoint())) == (False, True)
    assert AuditEntry.objects.filter(tenant=tenant, action="tenant.admin_link_renewed").count() == 2
    assert appoint() == ""
    assert "Renew the link" not in as_sysadmin.read(f"{PAGE}_change", tenant.pk)

    add_member(actor=None, tenant=make_tenant(), user=add_user(email="elsewhere@example.com"))
    assert [appoint("elsewhere@example.com") for _ in range(2)] == ["", ""]


def test_platform_pages_run_outside_the_tenant_of_a_sysadmin_who_is_a_member(tenant, sysadmin, as_sysadmin):
    add_member(actor=None, tenant=tenant, user=sysadmin, admin=True)
    Endpoint.objects.create(name="Of the tenant", base_url="https://models.invalid", model="m")
    assert "Of the tenant" not in as_sysadmin.read("platform:task_models")
    assert "Of the tenant" in as_sysadmin.read("admin:task_models")
    page = "platform:providers_endpoint_add"
    assert not as_sysadmin.submit(page, name="Shared", base_url="https://models.invalid", model="m")
    assert Endpoint.objects.get(name="Shared").tenant_id is None


def test_suspending_ends_answers_holds_imports_and_tells_the_members(tenant, member, as_sysadmin):
    collection = make_collection(member, invoices(1))
    answer, visitor = Chat.of(member).send(), Visitor(member.user)
    import_files(actor=member, collection=collection, files=as_files({"late.txt": "Late"}))
    assert not as_sysadmin.submit(f"{PAGE}_suspend", tenant.pk)
    drain()
    assert answer.run.state == Run.State.FAILED
    assert "suspended" in answer.run.error
    assert Content.objects.filter(state=Content.State.IMPORTING).count() == 1
    assert "is suspended" in visitor.get("/", follow=True).content.decode()
    assert "knowledge.read" in as_sysadmin.read("platform:queues")

    assert not as_sysadmin.submit(f"{PAGE}_suspend", tenant.pk, query="resume")
    drain()
    assert not Content.objects.filter(state=Content.State.IMPORTING)
    assert visitor.get("/").status_code == 200


def test_withdrawing_a_blueprint_ends_its_running_answers(member, sysadmin):
    make_collection(member, invoices(1))
    answer = Chat.of(member).send()
    withdraw_blueprint(actor=sysadmin, name="knowledge-extraction")
    assert "not enabled" in answer.run.error
    assert not Job.objects.filter(state__in=Job.OPEN)


def rows_of(tenant_id):
    with in_tenant(tenant_id):
        tables = [m for m in apps.get_models() if any(f.name == "tenant" for f in m._meta.fields)]
        counts = {m.__name__: m._base_manager.filter(tenant=tenant_id).count() for m in tables}
    return {name: count for name, count in counts.items() if count}


def test_deleting_a_tenant_leaves_no_row_file_or_account(tenant, member, as_sysadmin):
    other, in_both = make_tenant(), make_member(tenant)
    theirs = add_member(actor=None, tenant=other, user=in_both.user)
    with in_tenant(other.pk):
        make_collection(theirs, invoices(1))
    make_collection(member, invoices(2))
    group = add_group(actor=None, name="Accounting")
    Chat.of(member).ask()
    kept, folder = rows_of(other.pk), Path(settings.MEDIA_ROOT, str(tenant.pk))
    assert {"Document", "Row", "AuditEntry", "Job"} <= rows_of(tenant.pk).keys()
    assert any(folder.iterdir())

    assert as_sysadmin.submit(f"{PAGE}_delete", tenant.pk, confirmation="yes")
    assert not as_sysadmin.submit(f"{PAGE}_delete", tenant.pk, confirmation=tenant.slug)
    drain()
    connection.check_constraints()
    assert rows_of(tenant.pk) == {}
    assert rows_of(other.pk) == kept
    assert not folder.exists()
    assert any(Path(settings.MEDIA_ROOT, str(other.pk)).iterdir())
    assert list(User.objects.filter(pk__in=[member.user_id, in_both.user_id])) == [in_both.user]
    assert not auth.Group.objects.filter(pk=group.auth_group_id)
    assert f"Deleted the tenant “{tenant.slug}”" in as_sysadmin.read("platform:audit")


@pytest.mark.parametrize(("second", "refused"), [(b"a", False), (b"b", True)])
def test_an_upload_over_the_storage_ceiling_is_refused_unless_it_is_stored_already(
    tenant, member, second, refused
):
    Tenant.objects.filter(pk=tenant.pk).update(max_storage_mb=1)
    files = as_files({"first.txt": b"a" * 600_000, "second.txt": second * 600_000, "small.txt": "c"})
    result = import_files(actor=member, collection=make_collection(member), files=files)
    assert [(path, "1 MB" in reason) for path, reason in result.refused] == [("second.txt", True)] * refused
    assert len(result.documents) == 3 - refused
