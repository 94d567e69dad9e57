"""What an answer has below its prose: child runs' tables, queries, sources, and the buttons for consent."""

from collections.abc import Iterator
from typing import Any

from django.template.loader import render_to_string
from django.utils.safestring import mark_safe
from django.utils.translation import gettext as _

from agents import markdown
from agents.answer_basis import basis_of_prose
from agents.blueprints import Appendix, Blueprint, blueprint_of_run
from agents.markdown import blocks, escaped, fenced, link
from agents.models import Message
from agents.threads import child_message
from agents.universal.consent import asking_loop
from agents.universal.models import QuerySource
from agents.universal.queries import ShownQuery, displays, queries_of
from agents.universal.searches import FoundPassage, search_events, searches_of
from jobs.models import Run
from knowledge.scope import Scope

# External chat clients cannot collapse a list, so it is cut. The reply's JSON has all entries.
MOST_SOURCES = 10


def basis_of(message: Message) -> set[int]:
    """The agent has no numbered citations. It cites the files behind the queries that its answer shows."""
    sources = QuerySource.objects.filter(query__run=message.run_id)
    return basis_of_prose(message, sources.values_list("document_id", flat=True))


def _children(message: Message) -> Iterator[tuple[Blueprint, Message]]:
    for child in message.run.children.order_by("created_at"):
        if blueprint := blueprint_of_run(child.kind):
            yield blueprint, child_message(message, child)


def render_queries(run: Run, scope: Scope) -> str:
    return mark_safe("".join(display.render(run, scope) for display in displays).strip())


def render_result(message: Message, scope: Scope) -> str:
    """While the answer runs, only the tables, which keep themselves up to date."""
    run = message.run
    tables = [kind.render_result(child, scope) for kind, child in _children(message) if kind.render_result]
    context: dict[str, Any] = {"run": run, "tables": [mark_safe(table) for table in tables]}
    if run.ended:
        own = scope.member is not None and scope.member.pk == message.thread.member_id
        context |= {
            "queries": render_queries(run, scope),
            "asks": own and asking_loop(run),
            "searched": search_events(run).exists(),
            # The route that loads them on demand is for the thread's own member.
            "searches": None if own else searches_of(run, scope),
        }
    return render_to_string("universal/result.html", context).strip()


def as_markdown(message: Message, scope: Scope) -> Appendix:
    children = [kind.as_markdown(child, scope) for kind, child in _children(message) if kind.as_markdown]
    extra = {key: value for child in children for key, value in child.extra.items()}
    queries = queries_of(message.run, scope)
    if queries:
        extra["queries"] = [query.as_json() for query in queries]
    found = (passage for search in searches_of(message.run, scope) for passage in search.passages)
    passages = list({passage.hit.chunk_id: passage for passage in found}.values())
    if passages:
        extra["sources"] = [
            {"path": p.hit.path, "page": p.hit.page, "text": p.hit.text, "url": markdown.absolute(p.url)}
            for p in passages
        ]
    parts = [*(child.markdown for child in children), *map(query_markdown, queries[-1:]), _sources(passages)]
    return Appendix(blocks(*parts), extra)


def query_markdown(query: ShownQuery) -> str:
    rows = ([escaped(text) for text in row] for row in query.texts)
    titles = [escaped(title) for title in query.columns or ()]
    table = markdown.table(titles, rows, right=query.figures) if query.rows else ""
    return blocks(query.sql and fenced(query.sql, "sql"), table, escaped(" ".join(query.remarks)))


def _sources(passages: list[FoundPassage]) -> str:
    first: dict[tuple[int, int], FoundPassage] = {}
    for passage in passages:
        first.setdefault((passage.hit.document_id, passage.hit.page), passage)
    lines = [
        "- " + link(_("%(path)s, page %(page)s") % {"path": each.hit.path, "page": each.hit.page}, each.url)
        for each in list(first.values())[:MOST_SOURCES]
    ]
    if len(first) > MOST_SOURCES:
        lines.append(f"- … (+{len(first) - MOST_SOURCES})")
    return "\n".join([_("Passages that the agent read:"), *lines]) if lines else ""
