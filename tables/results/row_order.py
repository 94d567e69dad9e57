"""The rows of a table in SQL, in its own order: by rank, by similarity to a topic, or as they were read."""

from collections.abc import Sequence

from django.utils.translation import gettext as _

from tables.results.current_table import LAST, CurrentTable, Span, array, fetch
from tables.results.row_values import REJECTED, UNCERTAIN, number_columns, rank_column
from tables.results.sort_filter import part_sql, repeated_sql

# Each file's rows come through the index, whatever the planner believes about a new table.
# Under row-level security, the index serves the bounds only if they are plain values.
_ROWS = """
(
    SELECT file, coalesce(low, 0) AS low, coalesce(high, 9e18::bigint) AS high, turn
    FROM unnest(%(files)s::bigint[], %(firsts)s::bigint[], %(lasts)s::bigint[])
        WITH ORDINALITY given(file, low, high, turn)
    ORDER BY turn OFFSET 0
) span
CROSS JOIN LATERAL (
    SELECT * FROM {} WHERE document_id = file AND position BETWEEN low AND high ORDER BY position OFFSET 0
) stored
"""
_TOTALS = """
unnest(%(files)s::bigint[]) file
CROSS JOIN LATERAL (SELECT * FROM {} WHERE document_id = file OFFSET 0) stored
"""


def rows_of(table: CurrentTable) -> str:
    return _ROWS.format(table.rows_in)


def totals_of(table: CurrentTable) -> str:
    return _TOTALS.format(table.totals_in)


def are_whole(spans: Sequence[Span]) -> bool:
    return not any(span.first or span.last < LAST for span in spans)


def span_params(spans: Sequence[Span]) -> dict[str, str]:
    partial = [] if are_whole(spans) else spans
    return {
        "files": array(span.file.stored for span in spans),
        "firsts": array(span.first for span in partial),
        "lasts": array(span.last for span in partial),
    }


def own_order(table: CurrentTable, *, by_likeness: bool) -> list[str]:
    if rank_column(table.plan) and table.plan.rank:
        return [f"rank {'DESC' if table.plan.rank.descending else 'ASC'} NULLS LAST"]
    return ["rank NULLS FIRST"] * by_likeness


def top_rows(table: CurrentTable) -> tuple[list[Span], list[str]]:
    """A ranking's rows, with remarks on what it leaves out. Any other table keeps all its rows."""
    column, rank, numbers = rank_column(table.plan), table.plan.rank, number_columns(table.plan)
    if not (column and rank and rank.count):
        return table.spans, []
    params = span_params([span for span in table.spans if span.file not in table.originals])
    currency = f"substr({part_sql('units', numbers.index(column))}, 2)" if column in numbers else "''::text"
    order = ", ".join([*own_order(table, by_likeness=False), "turn", "position"])
    # Uncertain and rejected rows are shown, but do not count towards the top N.
    counts = f"(flags & {UNCERTAIN | REJECTED} = 0)::int"
    sql = f"""
    SELECT document_id, position, currency FROM (
        SELECT document_id, turn, position, rank, {currency} AS currency,
            sum({counts}) OVER (PARTITION BY {currency} ORDER BY {order} ROWS UNBOUNDED PRECEDING)
                - {counts} AS ahead
        FROM {rows_of(table)} WHERE rank IS NOT NULL AND NOT {repeated_sql(table)}
    ) ranked WHERE ahead < {rank.count} ORDER BY {order}
    """
    found, remarks = fetch(sql, params), []
    if empty := fetch(f"SELECT count(*) FROM {rows_of(table)} WHERE rank IS NULL", params)[0][0]:
        note = _("Rows without a value in “%(column)s”, which could not be ranked: %(count)s.")
        remarks.append(note % {"column": column.name, "count": empty})
    if len({currency for _file, _position, currency in found}) > 1:
        remarks.append(_("Each currency is ranked on its own."))
    return [Span(table.by_stored[file], position, position) for file, position, _currency in found], remarks
