"""The arguments of the document tools. Their names are public: MCP clients and prompts use them."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from knowledge.search.scope_search import LONGEST_QUERY

_LARGEST = 2**31

FILTER = (
    'A filter on the documents\' metadata, as an object or its JSON text: {"type": "pdf", "pages": '
    '{"$gte": 3}}. It knows $eq, $ne, $gt, $gte, $lt, $lte, $and, $or and $not. Every document has name, '
    "path, folder, type, size and pages."
)


class Nothing(BaseModel):
    pass


class InCollection(BaseModel):
    # A misspelt `filter` must not look like a search that was filtered.
    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True)

    collection: str = Field(min_length=1, description="The collection's technical name.")


class SearchContent(InCollection):
    query: str = Field(min_length=1, max_length=LONGEST_QUERY, description="A question or search words.")
    top_k: int = Field(5, ge=1, le=20, alias="topK", description="How many passages to return.")
    search_mode: Literal["similarity", "keyword", "hybrid"] = Field(
        "similarity",
        alias="searchMode",
        description='similarity: by meaning. keyword: exact words, numbers and "phrases". hybrid: both.',
    )
    filter: dict[str, Any] | str | None = Field(None, description=FILTER)


class Paged(InCollection):
    offset: int = Field(0, ge=0, lt=_LARGEST, description="Passages to skip: the last reply's next_offset.")
    limit: int = Field(20, ge=1, le=100, description="How many passages to return.")


class BySource(Paged):
    source: str = Field(min_length=1, max_length=4000, description="The document's path or file name.")


class ByMetadata(Paged):
    filter: dict[str, Any] | str = Field(description=FILTER)
