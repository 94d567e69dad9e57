"""Checks migrations and row-level security. Nothing here writes."""

from collections.abc import Iterator

import psycopg
from django.apps import apps
from django.conf import settings
from django.db import connection
from django.db.migrations.loader import MigrationLoader
from psycopg import sql

from jobs.slots import release_connection
from ops.doctor.finding import Finding, one_line
from tenants.isolation import in_tenant
from tenants.models import PlatformOrTenantModel
from tenants.policies import CLOSED_TABLES, policies_of

SECURITY = "row-level security"
MIGRATE = "`auslese manage migrate`"


def migrations(owner: psycopg.Connection) -> Iterator[Finding]:
    loader = MigrationLoader(None)
    applied = set()
    if owner.execute("SELECT to_regclass('django_migrations')").fetchone() != (None,):
        applied = set(owner.execute("SELECT app, name FROM django_migrations"))
    replaced = {key for migration in loader.disk_migrations.values() for key in migration.replaces}
    if unknown := applied - set(loader.disk_migrations) - replaced:
        text = f"The database has migrations that this release does not know: {_some(_named(unknown))}."
        yield Finding("migrations", "failed", text, "Install the newer release, or restore an older backup.")
    elif pending := set(loader.graph.nodes) - applied:
        text = f"Not applied: {_some(_named(pending))}."
        yield Finding("migrations", "failed", text, f"Run {MIGRATE}, or start Auslese, which does the same.")
    else:
        yield Finding("migrations", "ok", f"All {len(applied)} are applied.")


def isolation(owner: psycopg.Connection) -> Iterator[Finding]:
    """Also runs at every start, which is aborted if a check fails."""
    findings = list(row_level_security(owner))
    if all(finding.state == "ok" for finding in findings):
        findings = list(application_role()) or findings
    yield from findings


def row_level_security(owner: psycopg.Connection) -> Iterator[Finding]:
    wanted = {table: {"closed"} for table in CLOSED_TABLES}
    wanted |= {
        model._meta.db_table: set(policies_of(model)) for model in apps.get_models() if policies_of(model)
    }
    tables: dict[str, bool] = dict(
        owner.execute(
            "SELECT relname, relrowsecurity FROM pg_class "
            "WHERE relnamespace = 'public'::regnamespace AND relname = ANY(%s)",
            [list(wanted)],
        ).fetchall()
    )
    problems = [*_policies(owner, wanted, tables), *_role(owner)]
    probed = 0
    try:
        seen = {table: _is_seen(owner, table) for table in tables}
        probed = sum(answer is not None for answer in seen.values())
        if leaking := [table for table, answer in seen.items() if answer]:
            text = f"A query without a tenant, or for another, sees rows of {_some(leaking)}."
            problems.append(Finding(SECURITY, "failed", text, f"Stop Auslese, then run {MIGRATE}."))
    except psycopg.Error as error:
        text = f"Cannot query as {settings.DATABASE_APP_ROLE}: {one_line(error)}"
        fix = f"As a superuser, `GRANT {settings.DATABASE_APP_ROLE} TO {owner.info.user}`; then {MIGRATE}."
        problems.append(Finding(SECURITY, "failed", text, fix))
    text = (
        f"{len(tables)} tables have their policies, and the role is restricted. "
        f"In the {probed} that hold a tenant's rows, a query without that tenant saw nothing."
    )
    yield from problems or [Finding(SECURITY, "ok", text)]


def application_role() -> Iterator[Finding]:
    """Asks through the connection that requests and jobs use."""
    with in_tenant(None), connection.cursor() as cursor:
        cursor.execute("SELECT current_user, current_setting('auslese.tenant', true)")
        role, tenant = cursor.fetchone()
    release_connection()
    if role != settings.DATABASE_APP_ROLE:
        text = f"The application queries as {role}, and not as {settings.DATABASE_APP_ROLE}."
        yield Finding(SECURITY, "failed", text, "Unset AUSLESE_DATABASE_ROLE.")
    elif tenant != "0":
        text = "The tenant that is sent with a query does not reach the database."
        yield Finding(SECURITY, "failed", text, "Let DATABASE_URL name PostgreSQL itself, or PgBouncer.")


def _policies(
    owner: psycopg.Connection, wanted: dict[str, set[str]], secured: dict[str, bool]
) -> Iterator[Finding]:
    # A restrictive policy, or one for somebody else's role, cannot widen what the application sees.
    found = owner.execute(
        "SELECT tablename, policyname, coalesce(qual, '') FROM pg_policies "
        "WHERE schemaname = 'public' AND permissive = 'PERMISSIVE' AND EXISTS (SELECT FROM unnest(roles) r "
        "WHERE CASE WHEN r = 'public' THEN true ELSE pg_has_role(to_regrole(%s)::oid, r, 'USAGE') END)",
        [settings.DATABASE_APP_ROLE],
    ).fetchall()
    marks = {"own_rows": "auslese.tenant", "platform_rows": "tenant_id IS NULL", "closed": "false"}
    sound = {(table, name) for table, name, rule in found if name in marks and marks[name] in rule}
    if lacking := [
        table
        for table, names in wanted.items()
        if not secured.get(table) or any((table, name) not in sound for name in names)
    ]:
        text = f"The policy is missing, changed or switched off on {_some(lacking)}."
        yield Finding(SECURITY, "failed", text, f"Run {MIGRATE}, which sets every policy again.")
    for table, name, _ in found:
        if table in wanted and name not in wanted[table]:
            text = f"{table} has the policy {name}, which is not ours and may widen what is seen."
            yield Finding(SECURITY, "failed", text, f"In SQL: `DROP POLICY {name} ON {table}`.")


def _role(owner: psycopg.Connection) -> Iterator[Finding]:
    role = settings.DATABASE_APP_ROLE
    found = owner.execute(
        "SELECT rolsuper OR rolbypassrls, EXISTS (SELECT FROM pg_class WHERE relrowsecurity "
        "AND pg_has_role(r.oid, relowner, 'USAGE')) FROM pg_roles r WHERE rolname = %s",
        [role],
    ).fetchone()
    if found is None:
        yield Finding(SECURITY, "failed", f"The role {role} is missing.", f"Run {MIGRATE}.")
    elif found[0]:
        fix = f"As a superuser: `ALTER ROLE {role} NOSUPERUSER NOBYPASSRLS`."
        yield Finding(SECURITY, "failed", f"The role {role} may pass by all policies.", fix)
    elif found[1]:
        user = owner.info.user
        fix = f"As a superuser: `REASSIGN OWNED BY {role} TO {user}` and `REVOKE {user} FROM {role}`."
        yield Finding(SECURITY, "failed", f"The role {role} has an owner's rights to tables.", fix)


def _is_seen(owner: psycopg.Connection, table: str) -> bool | None:
    """Whether the application role sees a known row; None if there is none. Avoids scanning a large table."""
    name = sql.Identifier(table)
    mixed = {model._meta.db_table for model in apps.get_models() if issubclass(model, PlatformOrTenantModel)}
    condition = sql.SQL("tenant_id IS NOT NULL" if table in mixed else "true")
    with owner.transaction(force_rollback=True):
        row = owner.execute(sql.SQL("SELECT ctid::text FROM {} WHERE {} LIMIT 1").format(name, condition))
        place = row.fetchone()
        owner.execute(sql.SQL("SET LOCAL ROLE {}").format(sql.Identifier(settings.DATABASE_APP_ROLE)))
        for tenant in ("", "0", "-1") if place else ():
            owner.execute("SELECT set_config('auslese.tenant', %s, true)", [tenant])
            if owner.execute(sql.SQL("SELECT 1 FROM {} WHERE ctid = %s::tid").format(name), place).fetchone():
                return True
    return False if place else None


def _named(keys: set[tuple[str, str]]) -> list[str]:
    return [".".join(key) for key in keys]


def _some(names: list[str]) -> str:
    return ", ".join(sorted(names)[:3]) + (f" and {len(names) - 3} more" if len(names) > 3 else "")
