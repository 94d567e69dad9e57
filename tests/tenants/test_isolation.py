import pytest
from django.db import IntegrityError, ProgrammingError, connection, transaction

from knowledge.models import Collection, Folder, Role
from knowledge.sharing import set_role
from tenants.isolation import in_tenant
from tests.support.factories import make_collection, make_member, make_tenant

# The tables without a policy. None of them holds a tenant's content.
PLATFORM_TABLES = {
    "account_emailaddress",
    "account_emailconfirmation",
    "accounts_keylease",
    "auth_group",
    "auth_group_permissions",
    "auth_permission",
    "django_content_type",
    "django_migrations",
    "django_session",
    "expiry_retention",
    "jobs_job",
    "mfa_authenticator",
    "monitoring_counter",
    "providers_modelcall",
    "sources_mailserver",
    "sources_nextsync",
    "sources_root",
    "tenants_member",
    "tenants_tenant",
    "tenants_user",
    "tenants_user_groups",
    "tenants_user_user_permissions",
}


def column(sql):
    with connection.cursor() as cursor:
        cursor.execute(sql)
        return [row[0] for row in cursor.fetchall()]


@pytest.fixture
def theirs(member):
    make_collection(member, name="ours")
    other = make_tenant()
    with in_tenant(other.pk):
        return make_collection(make_member(other), name="theirs")


def test_every_table_but_the_platforms_has_a_policy(db):
    unguarded = column(
        "SELECT relname FROM pg_class WHERE relkind IN ('r', 'p') AND relnamespace = 'public'::regnamespace "
        "AND NOT (relrowsecurity AND oid IN (SELECT polrelid FROM pg_policy))"
    )
    assert set(unguarded) == PLATFORM_TABLES


def test_raw_sql_sees_only_the_current_tenant_and_nothing_without_one(theirs):
    assert column("SELECT current_user") == ["auslese_app"]
    assert column("SELECT name FROM knowledge_collection") == ["ours"]
    with in_tenant(None):
        assert column("SELECT name FROM knowledge_collection") == []


def test_a_rollback_does_not_bring_back_an_earlier_tenant(theirs):
    with in_tenant(theirs.tenant_id):
        savepoint = transaction.savepoint()
    transaction.savepoint_rollback(savepoint)
    assert column("SELECT name FROM knowledge_collection") == ["ours"]


def test_no_row_can_be_written_into_another_tenant(theirs):
    with pytest.raises(ProgrammingError, match="row-level security"), transaction.atomic():
        Collection.objects.create(tenant_id=theirs.tenant_id, name="planted")


@pytest.mark.parametrize("link", ["collection", "user"])
def test_no_row_can_point_into_another_tenant(theirs, link):
    def point():
        if link == "collection":
            Folder.objects.create(collection_id=theirs.pk, path="planted")
        else:
            set_role(Collection.objects.get(), theirs.tenant.members.get(), Role.READER)
        connection.check_constraints()

    with pytest.raises(IntegrityError, match="same_tenant"), transaction.atomic():
        point()
