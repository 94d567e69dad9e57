"""Stores and reads metadata. Under one key, a user's value beats the source's, and that the file's."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import date
from email.utils import getaddresses
from typing import Any

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet

from knowledge.metadata.comparable import comparable, is_scalar
from knowledge.metadata.facts import COLUMNS, FACTS, facts_from
from knowledge.metadata.models import DocumentValue, FileValue
from knowledge.models import Document
from parsing.values.text_search import fold
from tenants.storable import one_line

MOST_KEYS = 100
MOST_ELEMENTS = 100
LONGEST_KEY = 100
LONGEST_VALUE = 2000
Origin = DocumentValue.Origin


@dataclass(frozen=True)
class MetadataEntry:
    name: str
    value: Any
    # "fact", "file", "source" or "user".
    origin: str


def key_of(name: str) -> str:
    return fold(one_line(name))


def as_list(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]


def entries_of(document_ids: Iterable[int]) -> dict[int, list[MetadataEntry]]:
    """The effective values, for documents that came from a scope."""
    documents = Document.objects.filter(pk__in=list(document_ids))
    rows = list(documents.values_list("pk", "content_id", *COLUMNS))
    of_file, of_document = defaultdict(list), defaultdict(list)
    files = FileValue.objects.filter(content__in=[row[1] for row in rows], given__isnull=False)
    for content, key, name, given in files.order_by("pk").values_list("content", "key", "name", "given"):
        of_file[content].append((key, MetadataEntry(name, given, "file")))
    own = DocumentValue.objects.filter(
        document__in=[row[0] for row in rows], given__isnull=False, overridden=False
    )
    fields = own.order_by("pk").values_list("document", "key", "name", "given", "origin")
    for document, key, name, given, origin in fields:
        of_document[document].append((key, MetadataEntry(name, given, origin)))
    return {
        pk: [
            *(MetadataEntry(name, value, "fact") for name, value in facts_from(*columns).items()),
            *dict([*of_file[content], *of_document[pk]]).values(),
        ]
        for pk, content, *columns in rows
    }


def metadata_of(document_ids: Iterable[int]) -> dict[int, dict[str, Any]]:
    return {pk: {one.name: one.value for one in entries} for pk, entries in entries_of(document_ids).items()}


def names_among(documents: QuerySet[Document], most: int = 200) -> list[str]:
    """The keys that these documents have, to offer in a filter."""
    own = DocumentValue.objects.filter(document__in=documents.values("pk"))
    files = FileValue.objects.filter(content__in=documents.values("content_id"))
    found = dict(
        own.values_list("key", "name").union(files.values_list("key", "name")).order_by("key")[:most]
    )
    return [*found.values(), *FACTS]


def stored_values(document: Document, origin: str) -> dict[str, Any]:
    rows = DocumentValue.objects.filter(document=document, origin=origin, given__isnull=False)
    return dict(rows.order_by("pk").values_list("name", "given"))


def record_file_metadata(by_content: Mapping[int, Mapping[str, Any]]) -> None:
    FileValue.objects.bulk_create(
        FileValue(content_id=pk, **row) for pk, values in by_content.items() for row in _rows(_tidied(values))
    )


@transaction.atomic
def set_source_metadata(*, document: Document, values: Mapping[str, Any]) -> None:
    """Replaces what the source said before. What does not fit is cut or left out, so that a sync goes on."""
    if (values := _tidied(values)) != stored_values(document, Origin.SOURCE) and lock_document(document):
        store(document=document, origin=Origin.SOURCE, values=values)


def lock_document(document: Document) -> bool:
    """Locks the document, to serialise writers. False if it was deleted."""
    return bool(Document.objects.filter(pk=document.pk).select_for_update(no_key=True).values_list("pk"))


def store(*, document: Document, origin: str, values: Mapping[str, Any]) -> None:
    """Saves validated values. The document must be locked."""
    rows = DocumentValue.objects.filter(document=document)
    rows.filter(origin=origin).delete()
    DocumentValue.objects.bulk_create(
        DocumentValue(document=document, origin=origin, **row) for row in _rows(values)
    )
    by_user = rows.filter(origin=Origin.USER, key=OuterRef("key"))
    rows.filter(origin=Origin.SOURCE).update(overridden=Exists(by_user))


def _tidied(values: Mapping[str, Any]) -> dict[str, Any]:
    kept: dict[str, tuple[str, Any]] = {}
    for given_name, value in values.items():
        name = one_line(given_name).lstrip("$")[:LONGEST_KEY]
        texts = (one.isoformat() if isinstance(one, date) else one for one in as_list(value)[:MOST_ELEMENTS])
        cut = (one_line(one)[:LONGEST_VALUE] if isinstance(one, str) else one for one in texts)
        elements = [one for one in cut if is_scalar(one) and one != ""]
        if elements and key_of(name) not in ("", *FACTS) and len(kept) < MOST_KEYS:
            kept[key_of(name)] = name, elements if isinstance(value, list | tuple) else elements[0]
    return dict(kept.values())


def _rows(values: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    for name, value in values.items():
        key = key_of(name)
        for number, element in enumerate(_elements(key, value)):
            yield {
                "key": key,
                "name": name,
                "given": None if number else value,
                **vars(comparable(element)),
            }


def _elements(key: str, value: Any) -> list[Any]:
    """Splits list-like text, because people filter for a single keyword, name or address in it."""
    parts: list[str] = []
    if isinstance(value, str) and key in ("from", "to", "cc"):
        parts = [part for pair in getaddresses([value]) for part in pair]
    elif isinstance(value, str) and key in ("keywords", "author"):
        parts = (value.replace(",", ";") if key == "keywords" else value).split(";")
    return [*as_list(value), *(part for part in parts[:MOST_ELEMENTS] if part.strip() and part != value)]
