"""The search loop's five tools. They return hits, which `number_results` formats for the model."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, Literal

from django.db.models import Count, QuerySet
from django.utils.translation import gettext as _
from pydantic import BaseModel, Field

from agents.progress import passages_in
from agents.retrieval.passages import source_of
from agents.retrieval.questions import unquoted
from agents.retrieval.sentences import closest_sentence, snippet
from agents.tools import Tool, ToolContext, ToolResult, declare
from knowledge.models import Document
from knowledge.scope import not_available
from knowledge.search.chunks import chunks_of, chunks_with_ids
from knowledge.search.hits import Hit
from knowledge.search.scope_search import search
from tenants.errors import Refusal

# Each round resends all earlier results, so these limits determine a question's cost.
HITS_PER_SEARCH = 6
SNIPPET_CHARACTERS = 500
PAGE_CHARACTERS = 4000
LISTED_PATHS = 40
MOST_CHOSEN = 8
ALL_CHUNKS = 1_000_000


class SearchArguments(BaseModel):
    query: str = Field(min_length=1, max_length=500)


class ReadArguments(BaseModel):
    passage: int | None = None
    path: str = ""
    page: int | None = None


class ExploreArguments(BaseModel):
    path_contains: str = ""


class FinishArguments(BaseModel):
    passages: list[int]


def _found(hits: Sequence[Hit], event: dict[str, Any], text: str = "", **data: Any) -> ToolResult:
    event = {**event, "chunks": [hit.chunk_id for hit in hits]}
    return ToolResult(text, [hit.document_id for hit in hits], event, data={"hits": hits, **data})


def _search(context: ToolContext, query: str, mode: Literal["hybrid", "keyword"]) -> ToolResult:
    found = search(context.scope, query, mode=mode, limit=HITS_PER_SEARCH)
    return _found(found.hits, {"query": query}, query=query, notice=found.notice)


def _known(context: ToolContext, number: int) -> int:
    """The chunk that a passage's number stands for."""
    chunks: list[int] = context.state["chunks"]
    if not 1 <= number <= len(chunks):
        raise Refusal(f"no result had a passage {number}.")
    return chunks[number - 1]


def _pages(chunks: Sequence[Hit]) -> list[list[Hit]]:
    """The document's own pages, a long one cut into several."""
    pages: list[list[Hit]] = []
    for chunk in chunks:
        if not pages or pages[-1][0].page != chunk.page or chunk.end - pages[-1][0].start > PAGE_CHARACTERS:
            pages.append([])
        pages[-1].append(chunk)
    return pages


def _document_at(context: ToolContext, path: str) -> Document:
    """The path may begin with `#collection/`, which tells two documents at the same path apart."""
    documents = context.scope.documents().select_related("content", "collection")
    name, _slash, inside = path.removeprefix("#").partition("/")
    found = [*documents.filter(path=path)] or [*documents.filter(collection__name=name, path=inside)]
    if len(found) > 1:
        raise Refusal(f"name one of: {', '.join(f'#{one.collection.name}/{path}' for one in found)}")
    if not found:
        raise not_available(path)
    return found[0]


def _read(context: ToolContext, wanted: ReadArguments) -> ToolResult:
    chunk_id = _known(context, wanted.passage) if wanted.passage else None
    if chunk_id and (hits := chunks_with_ids(context.scope, [chunk_id])):
        document = context.scope.document(hits[0].document_id)
    elif wanted.path:
        document = _document_at(context, wanted.path)
    else:
        raise Refusal("give a passage's number or a document's path.")
    pages = _pages(chunks_of(context.scope, document, limit=ALL_CHUNKS))
    holding = (n for n, page in enumerate(pages, 1) if any(hit.chunk_id == chunk_id for hit in page))
    number = wanted.page or next(holding, 1)
    if not 1 <= number <= len(pages):
        raise Refusal(f"this document has {len(pages)} pages with text.")
    event = {"document": document.pk, "page": number}
    heading = f"Page {number} of {len(pages)}."
    return _found(pages[number - 1], event, heading, query=str(number), in_full=True)


def _folder_lines(documents: QuerySet[Document]) -> dict[int, str]:
    """Each line is keyed by a document in the folder, which records that the run saw the folder's name."""
    folders: Counter[str] = Counter()
    examples = {}
    for pk, path in documents.values_list("pk", "path").iterator():
        if folder := "/".join(path.split("/")[:-1][:2]):
            folders[folder] += 1
            examples[folder] = pk
    return {
        examples[name]: f"{name}/: {count} documents" for name, count in folders.most_common(LISTED_PATHS)
    }


def _explore(context: ToolContext, wanted: ExploreArguments) -> ToolResult:
    documents = context.scope.documents().filter(path__icontains=wanted.path_contains)
    counts = list(
        documents.values_list("collection__name").annotate(Count("pk")).order_by("collection__name")
    )
    total = sum(count for _name, count in counts)
    listed = dict(documents.order_by("path", "pk").values_list("pk", "path")[:LISTED_PATHS])
    lines = [f"Collection #{name}: {count} documents" for name, count in counts[:LISTED_PATHS]]
    folders = _folder_lines(documents) if total > LISTED_PATHS else {}
    if total > LISTED_PATHS:
        lines += [*folders.values(), f"The first {LISTED_PATHS} paths:"]
    text = "\n".join([*lines, *listed.values()]) or "No document matches."
    data = {"hits": [], "query": wanted.path_contains}
    return ToolResult(text, [*listed, *folders], {"count": total}, data=data)


def _finish(context: ToolContext, choice: FinishArguments) -> ToolResult:
    chosen = [_known(context, number) for number in dict.fromkeys(choice.passages)]
    if len(chosen) > MOST_CHOSEN:
        raise Refusal(f"choose at most {MOST_CHOSEN} passages.")
    context.state["chosen"] = chosen
    return ToolResult("Done.", event={"chunks": chosen}, final=True)


def _excerpt(hit: Hit, query: str) -> str:
    around = closest_sentence(hit.text, query) or next(iter(hit.highlights), None)
    return snippet(hit.text, around, SNIPPET_CHARACTERS)


def number_results(context: ToolContext, results: list[ToolResult]) -> None:
    """Numbers passages in the order of the calls, so that the same search gives the same prompt."""
    state = context.state
    state["round"] += 1
    shown: set[str] = set()
    for result in results:
        if result.data is None:
            continue
        result.data["round"] = state["round"]
        lines = [result.text] if result.text else []
        for hit in result.data["hits"]:
            if hit.chunk_id not in state["chunks"]:
                state["chunks"].append(hit.chunk_id)
            number = state["chunks"].index(hit.chunk_id) + 1
            text = hit.text if result.data.get("in_full") else _excerpt(hit, result.data["query"])
            entry = f"[{number}] {source_of(hit)}\n{text}"
            lines.append(f"[{number}] as above" if entry in shown else entry)
            shown.add(entry)
        result.text = "\n".join(lines) or "Nothing was found."


def _searched(sentence: str, event: dict[str, Any]) -> str:
    return f"{sentence % event}: {passages_in(event)}"


SEARCH_MEANING = Tool(
    "search_meaning",
    "Search by meaning, with a question or a statement.",
    SearchArguments,
    lambda context, wanted: _search(context, unquoted(wanted.query), "hybrid"),
    lambda event, path: _searched(_("Searched by meaning for “%(query)s”"), event),
)
SEARCH_WORDS = Tool(
    "search_words",
    'Search for exact words, names or numbers. Put a phrase in "quotes".',
    SearchArguments,
    lambda context, wanted: _search(context, wanted.query, "keyword"),
    lambda event, path: _searched(_("Searched for the words “%(query)s”"), event),
)
READ_PAGE = Tool(
    "read_page",
    "Read a document page by page. Give a passage's number to open its page, or a path and a page from 1.",
    ReadArguments,
    _read,
    lambda event, path: _("Read page %(page)s of %(path)s") % {"page": event["page"], "path": path},
)
EXPLORE = Tool(
    "explore",
    "List the collections, folders and documents that there are.",
    ExploreArguments,
    _explore,
    lambda event, path: _("Looked at what the knowledge base holds"),
)
FINISH = Tool(
    "finish",
    "End the search with the numbers of the chosen passages, best first.",
    FinishArguments,
    _finish,
    lambda event, path: _("Chose %(passages)s") % {"passages": passages_in(event)},
    parallel=False,
)
TOOLS = [declare(tool) for tool in (SEARCH_MEANING, SEARCH_WORDS, READ_PAGE, EXPLORE, FINISH)]
