"""Decides when generated text must be erased or hidden, for both chat and workflows.

A text's *basis* is the documents that it cites and, if a model wrote it, those that it quotes. The text is
erased when one of them is deleted, and hidden while its asker may not read one. A document that the run
merely accessed triggers neither, but anyone other than the asker needs read access to it while it exists.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from django.db.models import Q, QuerySet

from knowledge.models import Document, ParsedForm, SeenDocument
from knowledge.scope import Scope
from knowledge.seen_documents import unreadable_seen
from parsing.values.text_search import fold, words_of

# This many consecutive words count as a quotation even without quotation marks.
QUOTED_WORDS = 6
# A shorter quotation or field value would match too many documents by chance.
SHORTEST_QUOTATION = 4
# A flag in a run's input: a document was deleted before quotations were tracked, so texts may still quote it.
UNCHECKED_DELETION = "unchecked_deletion"

_IN_QUOTATION_MARKS = re.compile(r'"([^"\n]*)"')


def basis_of_model_text(
    text: str, *, read: Iterable[int], cited: Iterable[int] = (), request: str = "", fields: Any = None
) -> set[int]:
    """The `cited` documents, and those among the ones `read` that the text names or quotes.

    Words that also occur in the request or in a cited document are attributed to those. A document that was
    deleted while the model wrote cannot be compared, and counts as quoted.
    """
    basis = set(cited)
    others = set(read) - basis
    if not others or not text:
        return basis
    paths = dict(Document.objects.filter(pk__in=others | basis).values_list("pk", "path"))
    basis |= (others - set(paths)) | _named(text, paths, basis)
    runs = set(_runs(words_of(text)))
    marked = [*_IN_QUOTATION_MARKS.findall(fold(text)), *_values(fields)]
    quotations = {f" {one} " for part in marked if len(one := " ".join(words_of(part))) >= SHORTEST_QUOTATION}
    if not runs and not quotations:
        return basis
    for words in (words_of(request), *(words for _pk, words in _words_by_document(basis))):
        runs.difference_update(_runs(words))
        quotations -= _standing_in(words, quotations)
    for pk, words in _words_by_document(others - basis):
        if not runs.isdisjoint(_runs(words)) or _standing_in(words, quotations):
            basis.add(pk)
    return basis


def _named(text: str, paths: dict[int, str], cited: set[int]) -> set[int]:
    """A file's bare name counts unless it is that of a document which is cited, or named by its path."""
    text = fold(text.replace("\\", ""))

    def stands(name: str) -> bool:
        return name in text and re.search(rf"(?<![\w/-]){re.escape(name)}(?!\w)", text) is not None

    names = {pk: fold(path.rpartition("/")[2]) for pk, path in paths.items() if "." in path}
    found = {pk for pk in names if stands(fold(paths[pk]))}
    meant = {names.get(pk) for pk in found | cited}
    return found | {pk for pk, name in names.items() if name not in meant and stands(name)}


def _values(fields: Any) -> list[str]:
    if isinstance(fields, dict | list):
        entries = fields.values() if isinstance(fields, dict) else fields
        return [value for entry in entries for value in _values(entry)]
    return [] if fields is None or isinstance(fields, bool) else [str(fields).removesuffix(".0")]


def _runs(words: Sequence[str]) -> Iterator[tuple[str, ...]]:
    return zip(*(words[start:] for start in range(QUOTED_WORDS)), strict=False)


def _standing_in(words: Sequence[str], quotations: set[str]) -> set[str]:
    text = f" {' '.join(words)} " if quotations else ""
    return {quotation for quotation in quotations if quotation in text}


def _words_by_document(ids: set[int]) -> Iterator[tuple[int, list[str]]]:
    """A few at a time, since a run may have read thousands."""
    ordered = sorted(ids)
    for first in range(0, len(ordered), 20):
        forms = ParsedForm.objects.filter(content__documents__in=ordered[first : first + 20])
        for pk, text in forms.values_list("content__documents", "folded_text"):
            yield pk, words_of(text)


def lost(scope: Scope, document_ids: Iterable[int]) -> set[int]:
    """The documents that were deleted, or that the scope may not read."""
    wanted = set(document_ids)
    return wanted and wanted - set(scope.documents().filter(pk__in=wanted).values_list("pk", flat=True))


def blocking_documents(scope: Scope) -> QuerySet[SeenDocument]:
    """The documents that prevent the scope's member from seeing another person's run."""
    return unreadable_seen(scope).filter(
        Q(document__isnull=False) | Q(run__input__has_key=UNCHECKED_DELETION)
    )
