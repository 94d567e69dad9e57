"""Gives every tenant table its policy and same-tenant foreign keys, after each migration.

Deriving them from the models means that a new table cannot be forgotten.
"""

from collections.abc import Iterator
from typing import Any

from django.apps import apps
from django.conf import settings
from django.db import connection, models, transaction
from django.db.backends.utils import CursorWrapper, names_digest

from tenants.models import PlatformOrTenantModel, TenantModel

CURRENT_TENANT = "NULLIF(NULLIF(current_setting('auslese.tenant', true), ''), '0')::bigint"
# Libraries' tables that could hold a tenant's data and that nothing here uses.
CLOSED_TABLES = (
    "guardian_userobjectpermission",
    "guardian_groupobjectpermission",
    "django_admin_log",
    "socialaccount_socialaccount",
    "socialaccount_socialapp",
    "socialaccount_socialtoken",
)


def secure_database(**_: Any) -> None:
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute("SELECT current_user")
        if cursor.fetchone()[0] == settings.DATABASE_APP_ROLE:
            return
        _grant_to_application(cursor)
        tables = set(connection.introspection.table_names(cursor))
        for table in tables.intersection(CLOSED_TABLES):
            _set_policies(cursor, table, {"closed": "USING (false)"})
        for model in apps.get_models():
            if model._meta.db_table in tables and not model._meta.proxy:
                if policies := policies_of(model):
                    _set_policies(cursor, model._meta.db_table, policies)
                _keep_links_inside_tenant(cursor, model)


def _grant_to_application(cursor: CursorWrapper) -> None:
    role = settings.DATABASE_APP_ROLE
    cursor.execute("SELECT 1 FROM pg_roles WHERE rolname = %s", [role])
    if cursor.fetchone() is None:
        cursor.execute(f"CREATE ROLE {role} NOLOGIN")
        cursor.execute(f"GRANT {role} TO CURRENT_USER")
    cursor.execute(f"GRANT USAGE ON SCHEMA public TO {role}")
    cursor.execute(f"GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA public TO {role}")
    cursor.execute(f"GRANT USAGE, SELECT ON ALL SEQUENCES IN SCHEMA public TO {role}")


def policies_of(model: type[models.Model]) -> dict[str, str]:
    if issubclass(model, TenantModel):
        return {"own_rows": f"USING (tenant_id = (SELECT {CURRENT_TENANT}))"}
    if issubclass(model, PlatformOrTenantModel):
        own = {"own_rows": f"USING (tenant_id IS NOT DISTINCT FROM (SELECT {CURRENT_TENANT}))"}
        shared = {"platform_rows": "FOR SELECT USING (tenant_id IS NULL)"}
        return own | shared if model.tenants_read_platform_rows else own
    return {}


def _set_policies(cursor: CursorWrapper, table: str, policies: dict[str, str]) -> None:
    cursor.execute(f"ALTER TABLE {table} ENABLE ROW LEVEL SECURITY")
    for name, rule in policies.items():
        cursor.execute(f"DROP POLICY IF EXISTS {name} ON {table}")
        cursor.execute(f"CREATE POLICY {name} ON {table} {rule}")


def _tenant_field(model: type[models.Model]) -> models.Field[Any, Any] | None:
    return next((field for field in model._meta.fields if field.name == "tenant"), None)


def _links(model: type[models.Model]) -> Iterator[tuple[str, str, str, str]]:
    """Column, target table, target column and action of each link between two rows that have a tenant."""
    for field in model._meta.fields:
        if isinstance(field, models.ForeignKey) and getattr(field, "db_constraint", True):
            theirs = _tenant_field(field.related_model)
            if theirs and not theirs.null:
                yield field.attname, field.related_model._meta.db_table, field.target_field.attname, ""
    for column, (target, target_column) in getattr(model, "tenant_links", {}).items():
        yield column, target._meta.db_table, target_column, "ON DELETE CASCADE"


def _keep_links_inside_tenant(cursor: CursorWrapper, model: type[models.Model]) -> None:
    """Foreign key checks bypass row-level security, so each gets a composite twin with the tenant."""
    if _tenant_field(model) is None:
        return
    table = model._meta.db_table
    columns = {column.name for column in connection.introspection.get_table_description(cursor, table)}
    for column, target, target_column, action in _links(model):
        name = f"same_tenant_{names_digest(table, column, target, length=12)}"
        cursor.execute("SELECT 1 FROM pg_constraint WHERE conname = %s", [name])
        if cursor.fetchone() or column not in columns:
            continue
        index = f"tenant_key_{names_digest(target, target_column, length=12)}"
        cursor.execute(f"CREATE UNIQUE INDEX IF NOT EXISTS {index} ON {target} ({target_column}, tenant_id)")
        cursor.execute(
            f"ALTER TABLE {table} ADD CONSTRAINT {name} FOREIGN KEY ({column}, tenant_id) "
            f"REFERENCES {target} ({target_column}, tenant_id) {action} DEFERRABLE INITIALLY DEFERRED"
        )
