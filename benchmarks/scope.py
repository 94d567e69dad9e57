"""How long a member's scope takes to count, among 100,000 documents, 5,000 folders and 200 groups.

A fifth of the folders and a twentieth of the documents are restricted. The queries run under the
application's role, and each count is checked against one made in Python. `--explain` prints the plan.
"""

import argparse
import os
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import django
import psycopg

from host.home import Home
from host.services import embedded

RUNS = 15


def _time(title: str, action: Callable[[], object]) -> None:
    seconds = []
    for _ in range(RUNS):
        start = time.perf_counter()
        action()
        seconds.append(time.perf_counter() - start)
    first, median, best = (1000 * one for one in (seconds[0], statistics.median(seconds), min(seconds)))
    print(f"{title}: median {median:.0f} ms, best {best:.0f} ms, first {first:.0f} ms")


def _measure(owner: psycopg.Connection, *, explain: bool) -> None:
    from django.db import connection

    from knowledge.pages.lists import list_folder
    from knowledge.scope import Scope
    from tenants.isolation import in_tenant
    from tests.support.factories import folder_at, make_collection, make_member, make_tenant
    from tests.support.large_library import fill

    member = make_member(make_tenant())
    with in_tenant(member.tenant_id):
        start, top = time.perf_counter(), folder_at(make_collection(member), "")
        readable = fill(top, member, folders=5000, documents=100_000, groups=200)
        # What autovacuum does within a minute of an import.
        owner.execute("VACUUM ANALYZE")
        with connection.cursor() as cursor:
            cursor.execute("SELECT current_user, row_security_active('knowledge_document')")
            role, secured = cursor.fetchone()
        print(f"Filled in {time.perf_counter() - start:.0f} s. Role: {role}; row security: {secured}.")

        def count() -> None:
            assert Scope.for_member(member).documents().count() == readable

        _time(f"The scope's count ({readable} readable)", count)
        filtered = Scope.for_member(member).narrow(path_filter="f1/**")
        _time("With a path filter", lambda: filtered.documents().count())
        _time("The top folder's list", lambda: list_folder(member, top))
        if explain:
            print(Scope.for_member(member).documents().values("pk").explain(analyze=True))
    connection.close()
    connection.close_pool()  # type: ignore[attr-defined]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--explain", action="store_true")
    explain = parser.parse_args().explain
    with tempfile.TemporaryDirectory() as home, embedded(Home(Path(home)), durable=False) as services:
        os.environ.update(
            AUSLESE_HOME=home,
            DATABASE_URL=services.database_url,
            REDIS_URL=services.redis_url,
            DJANGO_SETTINGS_MODULE="config.settings",
        )
        django.setup()
        from ops.launch.schema import migrate_if_needed, owner_connection

        with owner_connection() as owner:
            migrate_if_needed(owner)
            _measure(owner, explain=explain)


if __name__ == "__main__":
    main()
