"""Declares the document tools: what a model is told about each, and the line that a person sees."""

from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from agents.document_tools import contents
from agents.document_tools.arguments import ByMetadata, BySource, Nothing, SearchContent
from agents.progress import passages_in
from agents.tools import Tool, declare


def _describe_search(event: dict[str, Any], path: str) -> str:
    return _("Searched for “%(query)s”: %(passages)s") % {**event, "passages": passages_in(event)}


def _describe_reading(event: dict[str, Any], path: str) -> str:
    return _("Read %(path)s: %(passages)s") % {"path": path, "passages": passages_in(event)}


def _describe_filter(event: dict[str, Any], path: str) -> str:
    return _("Looked up documents by their metadata: %(passages)s") % {"passages": passages_in(event)}


SEARCH_CONTENT = declare(
    Tool(
        "search_content",
        gettext_noop(
            "Search one collection and get the best passages, each with its source and page. It returns a "
            "few good matches, never all: it cannot count documents or list every record."
        ),
        SearchContent,
        contents.search_content,
        _describe_search,
        offered=True,
    )
)
FIND_BY_SOURCE = declare(
    Tool(
        "find_content_by_source",
        gettext_noop(
            "Read one document from its beginning, by its path or file name. If several have the name, the "
            "reply lists their paths. While next_offset is not null, there is more."
        ),
        BySource,
        contents.find_content_by_source,
        _describe_reading,
        offered=True,
    )
)
FIND_BY_METADATA = declare(
    Tool(
        "find_content_by_metadata",
        gettext_noop(
            "Read the documents whose metadata match a filter, in the order of their paths. Every result of "
            "a search shows which metadata there are. While next_offset is not null, there is more."
        ),
        ByMetadata,
        contents.find_content_by_metadata,
        _describe_filter,
        offered=True,
    )
)
declare(
    Tool(
        "list_collections",
        gettext_noop(
            "List the collections that you can use, each with its technical name, its kind (documents "
            "or datasets) and its number of files."
        ),
        Nothing,
        contents.list_collections,
        lambda event, path: _("Listed the collections"),
        offered=True,
    )
)
