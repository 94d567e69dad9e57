"""Tells which policies a later version replaces, among the documents of one scope."""

import re
from collections.abc import Iterable
from datetime import date
from typing import NamedTuple

from django.utils import timezone

from knowledge.contents import parsed
from knowledge.models import Document
from knowledge.scope import Scope
from knowledge.search.chunks import first_chunk_id
from knowledge.search.models import Chunk
from knowledge.search.scope_search import search
from parsing.values.convention import infer_convention
from parsing.values.dates import MONTHS, find_dates
from parsing.values.text_search import fold, words_of

_RIVALS = 50
_OPENING = 600
_POLICY = re.compile(
    r"richtlinie|leitlinie|regelung|ordnung\b|anweisung|handbuch|kodex|betriebsvereinbarung|bedingungen"
    r"|\b(?:policy|policies|guidelines?|handbook|manual|procedure|rules|code of)\b"
)
_LABEL = (
    r"\b(?:stand|gueltig ab|gilt ab|fassung|ausgabe|version|tritt"
    r"|effective|valid from|as of|revised|updated)\b"
)
_AFTER_LABEL = re.compile(rf"{_LABEL}[^\n]{{0,20}}$")
_MONTH = re.compile(rf"{_LABEL}\W{{1,3}}(?:(\w+)[ /.])?(20\d\d)\b")
_REPLACES = re.compile(
    r"\b(?:ersetzt|loest|supersedes?|replaces?|an die stelle)\b.{0,80}"
    r"\b(?:frueher|bisherig|vorherig|vorangegangen|fassung|version|previous|prior|earlier|vom\b|of \d|dated)"
    r"|\b(?:frueher|bisherig|vorherig).{0,80}\b(?:ausser kraft|gueltigkeit)"
)


class Edition(NamedTuple):
    # Without its year and version.
    title: str
    day: date | None
    replaces: bool


def _title_in(opening: str) -> str:
    """Empty unless one of the first lines is a policy's title."""
    for line in [line for line in opening.splitlines() if line.strip()][:4]:
        words = words_of(re.split(_LABEL, fold(line))[0])
        if len(words) <= 8 and _POLICY.search(title := " ".join(filter(str.isalpha, words))):
            return title
    return ""


def edition_of(text: str) -> Edition:
    opening, convention = text[:_OPENING], infer_convention(text[:5000])
    # Its last section often says when it takes effect.
    for piece in (opening, text[-1500:]):
        for found in find_dates(piece, convention):
            before = fold(piece[max(0, found.start - 60) : found.start])
            if _AFTER_LABEL.search(before) and not re.search("ersetzt|loest|supersede|replace", before):
                return Edition(_title_in(opening), found.value, _says_replaces(text))
    day = None
    if month := _MONTH.search(fold(opening)) or re.search(r"()\b(20\d\d)\b", opening[:100]):
        name = month[1] or ""
        number = MONTHS.get(name) or (int(name) if re.fullmatch("0?[1-9]|1[0-2]", name) else 1)
        day = date(int(month[2]), number, 1)
    return Edition(_title_in(opening), day, _says_replaces(text))


def _says_replaces(text: str) -> bool:
    return bool(_REPLACES.search(fold(f"{text[:3000]} {text[-3000:]}")))


def _titles(documents: Iterable[Document]) -> dict[Document, str]:
    """From the index, so that no other document has to be opened."""
    ids = {document: first_chunk_id(document.content_id) for document in documents}
    chunks = Chunk.objects.in_bulk(ids.values())
    openings = ((one, chunks[pk]) for one, pk in ids.items() if pk in chunks)
    titles = {one: _title_in(chunk.text[:_OPENING]) or _title_in(chunk.heading) for one, chunk in openings}
    return {document: title for document, title in titles.items() if title}


def later_versions(scope: Scope, document_ids: Iterable[int]) -> dict[int, Document]:
    """For those that are replaced, the version in force.

    It has the same title and collection and a later date, and says so or lies in the same folder.
    """
    documents, found, today = scope.documents().select_related("content"), {}, timezone.localdate()
    rivals: dict[tuple[int, str], dict[Document, Edition]] = {}
    for document, title in _titles(documents.filter(pk__in=set(document_ids))).items():
        if not (day := edition_of(parsed(document).text).day):
            continue
        if (key := (document.collection_id, title)) not in rivals:
            hits = search(scope.narrow(collections=key[:1]), title, mode="keyword", limit=_RIVALS).hits
            alike = _titles(documents.filter(pk__in={hit.document_id for hit in hits}))
            rivals[key] = {one: edition_of(parsed(one).text) for one, own in alike.items() if own == title}
        later = {
            other: (edition.day, other.pk)
            for other, edition in rivals[key].items()
            if edition.day
            and day < edition.day <= today
            and (edition.replaces or other.folder_id == document.folder_id)
        }
        if later:
            found[document.pk] = max(later, key=later.__getitem__)
    return found
