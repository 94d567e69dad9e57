"""The search page."""

from typing import Any

from django.http import HttpResponse
from django.shortcuts import render
from django.urls import path
from django.utils.translation import gettext_lazy
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from knowledge.form_input import number_in, text_in
from knowledge.metadata.values import names_among
from knowledge.scope import Scope
from knowledge.search.api_results import passage_url, within
from knowledge.search.coverage import searched
from knowledge.search.pages_filter import TESTS, FilterRow, filter_from, rows_in
from knowledge.search.pages_snippets import snippet
from knowledge.search.scope_search import search
from tenants.errors import NotAvailable, Refusal
from tenants.middleware import MemberRequest, member_view

STEP = 20
MOST_SHOWN = 100
MODE_NAMES = {
    "hybrid": gettext_lazy("Words and meaning"),
    "keyword": gettext_lazy("Words only"),
    "similarity": gettext_lazy("Meaning only"),
}


def _chosen_scope(request: MemberRequest) -> Scope:
    name = text_in(request.GET, "collection")
    return within(Scope.for_member(request.member), [name] if name else [])


@require_safe
@never_cache
@member_view
def page(request: MemberRequest) -> HttpResponse:
    listed = searched(Scope.for_member(request.member).collections().filter(listed=True))
    rows = rows_in(request.GET)
    context: dict[str, Any] = {
        "query": text_in(request.GET, "q").strip(),
        "collections": sorted(listed, key=lambda collection: collection.title.casefold()),
        "modes": MODE_NAMES,
        "tests": TESTS,
        "rows": rows,
        "empty_row": FilterRow(),
    }
    status = 200
    try:
        scope = _chosen_scope(request)
        if context["query"]:
            context |= _results(request, scope, context["query"], rows)
    except Refusal as refusal:
        # In place of the hits, so that the form stays as it was filled.
        context["fault"], status = str(refusal), 404 if isinstance(refusal, NotAvailable) else 200
    whole = "HX-Request" not in request.headers or "HX-History-Restore-Request" in request.headers
    return render(
        request, "search/page.html" if whole else "search/hits.html", context, status=status if whole else 200
    )


def _results(request: MemberRequest, scope: Scope, query: str, rows: list[FilterRow]) -> dict[str, Any]:
    limit = min(number_in(request.GET, "limit") or STEP, MOST_SHOWN)
    found = search(
        scope,
        query,
        mode=text_in(request.GET, "mode") or "hybrid",
        limit=limit + 1,
        filter=filter_from(rows, any_of=request.GET.get("join") == "any"),
    )
    titles = dict(scope.collections().values_list("pk", "title"))
    hits = [
        (hit, titles.get(hit.collection_id), passage_url(hit), snippet(hit.text, hit.highlights))
        for hit in found.hits[:limit]
    ]
    more = len(found.hits) > limit
    return {
        "hits": hits,
        "notice": found.notice,
        "more": more,
        "next_limit": limit < MOST_SHOWN and limit + STEP,
    }


@require_safe
@never_cache
@member_view
def keys(request: MemberRequest) -> HttpResponse:
    return render(request, "search/keys.html", {"names": names_among(_chosen_scope(request).documents())})


app_name = "search"
urlpatterns = [path("", page, name="page"), path("keys/", keys, name="keys")]
