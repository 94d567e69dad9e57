"""An answer's queries: shows them, and works them out again once a table behind them has changed."""

from dataclasses import replace
from uuid import UUID

from django.db.models import Q
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils import translation
from django.utils.translation import gettext as _

from agents.run_data import AnswerData
from agents.scopes import scope_of
from agents.universal.models import Query, QueryResult
from agents.universal.queries import MOST_ROWS, QueryDisplay, displays, queries_of, query_result, store_result
from extraction.models import Answer, Extraction
from jobs.models import Run
from knowledge.datasets.query_runner import SqlResult, run_query
from knowledge.scope import Scope, not_available
from tables.queries.presentation import result_context
from tables.queries.sql_tables import ExtractionTables
from tables.results.locales import Formats, browser_formats
from tables.results.models import Edit, Table


def _extraction_of(query: Query, result: QueryResult) -> Extraction | None:
    """The one that it knows as `result`."""
    if result.revisions is not None or query.collection:
        return Extraction.objects.filter(pk=result.extraction).first() if result.extraction else None
    # An earlier release stored neither. Its query was about the thread's last table.
    earlier = Answer.objects.filter(
        kind__in=(Answer.Kind.TABLE, Answer.Kind.SAMPLE),
        extraction__thread=UUID(AnswerData.of(query.run).thread),
        run__created_at__lt=query.run.created_at,
    )
    return answer.extraction if (answer := earlier.order_by("pk").last()) else None


def _is_outdated(query: Query, result: QueryResult) -> bool:
    if result.revisions is None:
        extraction, asked = _extraction_of(query, result), query.run.created_at
        since = Edit.objects.filter(Q(at__gt=asked) | Q(undone_at__gt=asked))
        return extraction is not None and since.filter(table__chain=extraction.chain_id).exists()
    present = Table.objects.filter(pk__in=list(result.revisions)).values_list("pk", "revision")
    return {str(pk): revision for pk, revision in present} != result.revisions


def run_again(query: Query, limit: int) -> SqlResult:
    """With the rights that the asker has now. Raises a `Refusal`."""
    scope, result = scope_of(query.run), query.result
    if extraction := _extraction_of(query, result):
        return ExtractionTables.of(extraction, scope).run(query.sql, limit)
    if result.extraction:
        raise not_available(query.pk)
    return run_query(
        scope, scope.collection(query.collection) if query.collection else None, query.sql, limit=limit
    )


def _update(query: Query) -> bool:
    if not _is_outdated(query, query.result):
        return False
    with translation.override(query.run.language):
        result = run_again(query, MOST_ROWS)
        note = _("Worked out again, because the table has changed since the answer.")
    extraction = _extraction_of(query, query.result)
    result = replace(result, notes=[note, *result.notes])
    store_result(query, query_result(query.sql, result, extraction=extraction and extraction.pk))
    return True


def render_queries(run: Run, scope: Scope, formats: Formats | None = None) -> str:
    """Only the thread's own member can download and reload them."""
    if not (queries := queries_of(run, scope)):
        return ""
    own = scope.member is not None and scope.member.pk == run.member_id
    url = reverse("tables:queries", args=[run.pk]) if own else ""
    results = [result_context(query, formats or browser_formats()) for query in queries]
    return render_to_string("queries/in_chat.html", {"results": results, "url": url, "state": state_of(run)})


def state_of(run: Run) -> str:
    """Changes when one of its results has been worked out again."""
    results = QueryResult.objects.filter(query__run=run).order_by("pk")
    return "-".join(map(str, results.values_list("pk", flat=True)))


displays.append(QueryDisplay(render_queries, _update))
