"""What a request is about: the collections and attached files that it, or its thread before it, has named."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from django.utils.translation import gettext_lazy

from agents.models import Message
from agents.references import Referred, references_in
from agents.run_data import AnswerData
from jobs.models import Run
from knowledge.models import Document
from knowledge.scope import Scope
from parsing.values.text_search import words_of

NARROWED = gettext_lazy("This thread is narrowed to %(names)s. Write “in all collections” to end that.")

# These match folded words.
_FILE = r"(?:file|attachment|upload|pdf|datei|anhang|anhangs)"
_FILES = r"(?:files|attachments|uploads|pdfs|dateien|anhaengen?)"
_PAPER = (
    r"(?:one|document|invoice|contract|offer|order|receipt|statement|report|letter|e?mail|scan|sheet|"
    r"spreadsheet|workbook|dokuments?|rechnung|vertrage?s?|angebots?|bestellung|belegs?|berichts?|"
    r"briefs?|schreibens?|anlage)"
)
_THIS = r"(?:this|that|new|newest|latest|attached|dies\w*|neuen?|neue?sten?|angehaengten?)"
_EARLIER = r"(?:previous|earlier|other|first|older|old|vorherigen?|vorigen?|anderen?|ersten?|alten?)"
_NEWEST = re.compile(rf"\b(?:{_THIS} (?:{_FILE}|{_PAPER})|(?:the|die|der|dem|den|des|im|last) {_FILE})\b")
_SEVERAL = re.compile(
    rf"\b(?:(?:both|beiden?)(?: \w+)? (?:{_FILES}|{_PAPER}(?:s|e|en|n))|{_EARLIER} (?:{_FILES}|{_FILE}|one)|"
    rf"(?:all|alle[nr]?)(?: the| my| meine)? (?:attached|angehaengten|attachments|anhaengen?|{_FILES})|"
    r"(?:compare|vergleiche?) (?:both|beide))\b"
)
_THESE = re.compile(rf"\b(?:these|diese[nr]?) (?:{_FILES}|documents|dokumenten?)\b")
_ATTACHMENT = re.compile(
    rf"\b(?:(?:{_THIS}|these|both|beiden?) (?:{_FILE}|{_FILES})|(?:the|my|all) attach(?:ed|ments?)|"
    r"(?:im|dem|den|der|die|alle) (?:anhang|anhaengen?|angehaengten?))\b"
)


@dataclass(frozen=True)
class Focus:
    # The request's own references, else the thread's latest.
    referred: Referred
    inherited: bool
    # The attachments that the request is about, the newest first, and the ids of the thread's others.
    files: list[Document]
    other_files: list[int]
    # The request itself brings or speaks of attachments.
    points_at_files: bool
    # Files were attached or mentioned after the thread last named a collection.
    files_came_last: bool

    @property
    def collections(self) -> list[int] | None:
        """The referenced collections with that of the files, or None for all."""
        ids = self.referred.ids
        return [*ids, self.files[0].collection_id] if ids and self.files else ids

    @property
    def inherited_names(self) -> str:
        """As they are typed. Empty if the request inherits no reference."""
        names = [*(f"#{name}" for name in self.referred.collections or ()), *self.referred.outside]
        return ", ".join(names) if self.inherited else ""

    @property
    def notice(self) -> str:
        return NARROWED % {"names": self.inherited_names} if self.inherited else ""


def focus_of(run: Run, scope: Scope) -> Focus:
    """A child run uses its parent answer's files, since its own request was written by a model."""
    messages = Message.objects.filter(thread_id=AnswerData.of(run).thread, created_at__lte=run.created_at)
    messages |= Message.objects.filter(run=run)
    turns = list(messages.order_by("-pk").values_list("request", "attached"))
    referred = own = references_in(AnswerData.of(run).request, scope)
    named_at = 0
    if own.collections is None and not own.everywhere:
        for at, (request, _attached) in enumerate(turns):
            # A collection that is no longer readable still counts, or the request would widen to everything.
            if (earlier := references_in(request, scope)).collections is not None or earlier.everywhere:
                referred = replace(own, collections=earlier.collections, outside=earlier.outside)
                named_at = at
                break
        else:
            named_at = len(turns)
    attached_at = next((at for at, (_request, attached) in enumerate(turns) if attached), None)
    inherited = referred.collections != own.collections
    if attached_at is None:
        return Focus(referred, inherited, [], [], points_at_files=False, files_came_last=False)
    ids = list(dict.fromkeys(pk for _request, attached in turns for pk in attached))
    readable = scope.documents().select_related("collection", "content").in_bulk(ids)
    documents = [readable[pk] for pk in ids if pk in readable]
    words = _words(turns[0][0])
    named = [one.pk for one in documents if "." in one.name and f" {_words(one.name)} " in f" {words} "]
    meant = _meant(turns, words, named) or ids
    points = attached_at == 0 or bool(named or _ATTACHMENT.search(words))
    return Focus(
        referred,
        inherited,
        files=[one for one in documents if one.pk in meant],
        other_files=[pk for pk in ids if pk not in meant],
        points_at_files=points,
        files_came_last=points or attached_at <= named_at,
    )


def _words(text: str) -> str:
    return " ".join(words_of(text))


def _meant(turns: Sequence[tuple[str, list[int]]], words: str, named: list[int]) -> list[int]:
    """The ids of the files that the newest turn (the first in the list) refers to. Empty means all."""
    request, own = turns[0]
    newest = next(attached for _request, attached in turns if attached)
    if _SEVERAL.search(words):
        return []
    if own or _NEWEST.search(words) or (len(newest) > 1 and _THESE.search(words)):
        return [*newest, *named]
    # A message that is sent again has the files that it had before.
    return named or next((attached for earlier, attached in turns if earlier == request and attached), [])
