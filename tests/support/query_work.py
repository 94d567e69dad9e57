"""Counts the rows that the database goes through for each kind of query, whatever the machine's speed."""

import re
from collections import Counter
from contextlib import contextmanager

import psycopg
from django.db import connection

_TENANT = re.compile(r"^(SET LOCAL [^;]+; )+")


def _rows(step):
    removed = sum(count for name, count in step.items() if name.startswith("Rows Removed"))
    own = (step["Actual Rows"] + removed) * step["Actual Loops"]
    return max([own, *map(_rows, step.get("Plans", ()))])


@contextmanager
def busiest_steps():
    """By query, the most rows in one of its steps. A query that repeats is measured ever more rarely.

    For a test's transaction, in which the tenant of the last statement still holds.
    """
    calls, most = Counter(), Counter()

    def measure(execute, sql, params, many, context):
        query = _TENANT.sub("", sql)
        calls[query] += 1
        if query.lstrip().startswith("SELECT") and ";" not in query and calls[query].bit_count() == 1:
            explained = f"EXPLAIN (ANALYZE, TIMING OFF, BUFFERS OFF, FORMAT JSON) {query}"
            [plan] = psycopg.ClientCursor(connection.connection).execute(explained, params).fetchone()[0]
            most[query] = max(most[query], _rows(plan["Plan"]))
        return execute(sql, params, many, context)

    with connection.execute_wrapper(measure):
        yield most
