"""The three tools with which a model looks around its scope: list paths, search terms, read a document."""

from collections import Counter
from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import ngettext
from pydantic import BaseModel, Field

from agents.tools import Tool, ToolContext, ToolResult, declare
from extraction.plan import Selection
from extraction.planning.selection import resolve
from knowledge.contents import parsed
from knowledge.failures import failure_of
from knowledge.models import Content
from knowledge.scope import Scope, not_available
from parsing.values.text_search import find_term

MOST_PATHS = 50
MOST_HITS = 8
AROUND_HIT = 80
READ_CHARACTERS = 4000


def scope_in(context: ToolContext) -> Scope:
    """The run's scope, narrowed to the collections that the request refers to."""
    return context.scope.narrow(collections=context.state.get("references"))


class Place(BaseModel):
    folder: str = Field("", description="A folder or a pattern such as a/**/*.pdf. Empty for all.")
    collection: str = Field("", description="Empty for all.")

    def selection(self, *terms: str) -> Selection:
        collections, folders = ([name] if name.strip() else [] for name in (self.collection, self.folder))
        return Selection(collections=collections, folders=folders, terms=list(terms))


class Listing(Place):
    offset: int = Field(0, ge=0)


class Search(Place):
    terms: list[str] = Field(min_length=1, max_length=20, description="Any one of them makes a hit.")


class Passage(BaseModel):
    path: str
    collection: str = Field("", description="Only needed if two collections hold the path.")
    offset: int = Field(0, ge=0, description="In characters.")


def _list_paths(context: ToolContext, listing: Listing) -> ToolResult:
    resolved = resolve(scope_in(context), listing.selection())
    if resolved.outside:
        raise not_available(resolved.outside[0])
    found = sorted(resolved.selected + resolved.unreadable, key=lambda candidate: candidate.path)
    shown = found[listing.offset : listing.offset + MOST_PATHS]
    rest = found[listing.offset + MOST_PATHS :]
    lines = [f"{len(found)} documents.", *(c.path + ("" if c.ready else " (not readable)") for c in shown)]
    if rest:
        folder_of = {candidate.document: candidate.path.rpartition("/")[0] for candidate in rest}
        folders = list(Counter(folder_of.values()).items())[:MOST_PATHS]
        lines.append(
            f"{len(rest)} more from offset {listing.offset + MOST_PATHS}, beginning with the folders:"
        )
        lines += [f"{folder or '(top level)'}: {count}" for folder, count in folders]
        one_each = {folder_of[candidate.document]: candidate for candidate in rest}
        shown += [one_each[folder] for folder, _count in folders]
    return ToolResult("\n".join(lines), [c.document for c in shown], {"count": len(found)})


def _search_terms(context: ToolContext, search: Search) -> ToolResult:
    scope = scope_in(context)
    resolved = resolve(scope, search.selection(*search.terms))
    if resolved.outside:
        raise not_available(resolved.outside[0])
    hits = resolved.selected
    lines = [f"{len(hits)} documents hold a term in their text or path; {resolved.left_out['term']} do not."]
    for hit in hits[:MOST_HITS]:
        text = parsed(scope.document(hit.document)).text
        start, end = min(
            (span for term in search.terms for span in find_term(text, term)[:1]), default=(0, 0)
        )
        lines.append(f"{hit.path}: …{' '.join(text[max(0, start - AROUND_HIT) : end + AROUND_HIT].split())}…")
    event = {"count": len(hits), "terms": [term[:80] for term in search.terms]}
    return ToolResult("\n".join(lines), [hit.document for hit in hits[:MOST_HITS]], event)


def _read_document(context: ToolContext, passage: Passage) -> ToolResult:
    documents = scope_in(context).documents().filter(path=passage.path.strip("/")).select_related("content")
    if passage.collection:
        documents = documents.filter(collection__name=passage.collection)
    document = documents.order_by("pk").first()
    if document is None:
        raise not_available(passage.path)
    if document.content.state != Content.State.READY:
        words = f"It cannot be read. {failure_of(document.content) or 'It is still being imported.'}"
    else:
        text = parsed(document).text
        end = min(len(text), passage.offset + READ_CHARACTERS)
        words = f"Characters {passage.offset} to {end} of {len(text)}:\n{text[passage.offset : end]}"
    return ToolResult(words, [document.pk], {"document": document.pk})


def _describe_listing(event: dict[str, Any], path: str) -> str:
    count = event["count"]
    return (
        ngettext("Listed the paths of %(count)s document", "Listed the paths of %(count)s documents", count)
        % event
    )


def _describe_search(event: dict[str, Any], path: str) -> str:
    words = ngettext(
        "Searched for %(terms)s: %(count)s document",
        "Searched for %(terms)s: %(count)s documents",
        event["count"],
    )
    return words % {"terms": ", ".join(event["terms"]), "count": event["count"]}


FINDING_TOOLS = (
    declare(Tool("list_paths", "List the paths of documents.", Listing, _list_paths, _describe_listing)),
    declare(
        Tool(
            "search_terms",
            "Count and show the documents that hold an exact term, whatever its case or accents.",
            Search,
            _search_terms,
            _describe_search,
        )
    ),
    declare(
        Tool(
            "read_document",
            f"Read up to {READ_CHARACTERS} characters of one document.",
            Passage,
            _read_document,
            lambda event, path: _("Looked into %(path)s") % {"path": path},
        )
    ),
)
