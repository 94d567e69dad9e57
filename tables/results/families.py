"""Which amendments belong to which contract, among the documents that one viewer may read."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple
from zlib import crc32

from django.db.models import QuerySet

from extraction.document.agreements import is_of_contracts
from extraction.models import Entry, Extraction
from extraction.records import Agreement, Identity, Note
from knowledge.models import Document
from tables.formulas.functions import today
from tables.results.models import Edit, Table
from tables.results.outside_amendments import outside_amendments

Kind = Edit.Kind
# A number that more contracts print is that of their form.
_MOST_VERSIONS = 4
MOST_NAMED = 10


@dataclass(eq=False)
class Paper:
    """A contract or an amendment: a file, or one of the documents in it."""

    entry_id: int
    document_id: int
    content_id: int
    path: str
    part: int
    agreement: Agreement
    date: str
    amends: list["Paper"] = field(default_factory=list)
    # The ids of the documents that name this contract and are linked to none.
    named_by: set[int] = field(default_factory=set)

    @property
    def key(self) -> str:
        """As its entry and part are named in forms."""
        return f"{self.entry_id}.{self.part}"


class Tie(NamedTuple):
    """An amendment of one of a file's contracts. With no document, that part has no row of its own."""

    to_part: int
    document_id: int = 0
    entry_id: int = 0
    part: int = 0
    pending: int = 0
    # Makes the stored values follow a move.
    path_hash: int = 0
    # In place of all that, one of `Paper.named_by`. Nothing of that document is stored with the contract.
    named_by: int = 0


def ties_in(lenders: str) -> list[Tie]:
    """From the key of a `CurrentDocument`."""
    return [Tie(*map(int, each.split("."))) for each in lenders.split(";")[1:]]


def _same_party(one: str, other: str) -> bool:
    return f" {one}".endswith(f" {other}") or f" {other}".endswith(f" {one}")


def _fit(cited: Agreement, contract: Agreement) -> tuple[int, ...] | None:
    """The higher, the better. None if the amendment cites another contract, or says too little."""
    shared = sum(any(_same_party(one, other) for other in contract.parties) for one in cited.parties)
    by_number, by_date = (
        not set(one).isdisjoint(other)
        for one, other in ((cited.numbers, contract.numbers), (cited.dates, contract.dates))
    )
    by_name = not set(cited.nouns).isdisjoint(contract.nouns)
    # The reader's own company is a party to all of them.
    if shared < min(len(cited.parties), len(contract.parties), 2) and not (by_number and by_date):
        return None
    if not by_number:
        if (cited.numbers and contract.numbers) or (cited.dates and contract.dates and not by_date):
            return None
        if by_date + by_name + (shared > 1) < 2:
            return None
    return by_number, by_date, shared, by_name


def _papers(extraction: Extraction, documents: QuerySet[Document]) -> Iterator[Paper]:
    entries = extraction.entries.filter(state=Entry.State.ROWS, superseded=False)
    found = list(
        entries.values_list(
            "pk", "document_id", "content_id", "reading_data__identity", "reading_data__parts"
        )
    )
    readable = documents.filter(pk__in=[each[1] for each in found]).values_list("pk", "content_id", "path")
    paths = {(pk, content_id): path for pk, content_id, path in readable}
    for pk, document_id, content_id, whole, parts in found:
        for part, data in (parts or {0: whole or {}}).items() if (document_id, content_id) in paths else ():
            if (identity := Identity.model_validate(data)).agreement or not parts:
                agreement = identity.agreement or Agreement()
                day = agreement.effective or identity.date or ""
                yield Paper(
                    pk, document_id, content_id, paths[document_id, content_id], int(part), agreement, day
                )


def papers_of(table: Table, extraction: Extraction, documents: QuerySet[Document]) -> list[Paper]:
    """In the order in which they apply. A person's link goes before what an amendment cites."""
    if not is_of_contracts(extraction.plan):
        return []
    papers = sorted(
        _papers(extraction, documents), key=lambda paper: (paper.date or "~", paper.path, paper.part)
    )
    edits = table.edits.in_force().filter(kind__in=[Kind.LINK, Kind.REJECT, Kind.REOPEN, Kind.CONFIRM])
    chosen, rejected = {}, {}
    fields = ("kind", "document_id", "record_data__part", "cell_data")
    for kind, document_id, part, data in edits.order_by("pk").values_list(*fields):
        if kind == Kind.LINK:
            chosen[document_id, part or 0] = data["contract"]
        rejected[document_id, part or 0] = kind == Kind.REJECT
    by_place, by_word = {}, defaultdict(list)
    for paper in papers:
        own, place = paper.agreement, (paper.document_id, paper.part)
        if not (own.is_amendment or chosen.get(place)):
            by_place[place] = paper
            for word in () if rejected.get(place) else (*own.numbers, *own.dates, *own.nouns):
                by_word[word].append(paper)
    for paper in papers:
        cited, place = paper.agreement, (paper.document_id, paper.part)
        if rejected.get(place):
            continue
        if place in chosen:
            contract = by_place.get(tuple(chosen[place] or ()))
            alike = (
                each for each in by_place.values() if contract and each.content_id == contract.content_id
            )
            paper.amends = [each for each in alike if contract and each.part == contract.part]
        elif cited.is_amendment:
            best = _best(_fits(cited, by_word))
            paper.amends = best if len({(each.content_id, each.part) for each in best}) == 1 else []
            for each in () if paper.amends else _possible(cited, by_word):
                each.named_by.add(paper.document_id)
        elif cited.cites:
            for each in _possible(cited.cites, by_word, paper):
                each.named_by.add(paper.document_id)
    outside = outside_amendments(documents, {paper.content_id for paper in papers}) if by_word else {}
    for document_id, cited in outside.items():
        for each in _possible(cited, by_word):
            each.named_by.add(document_id)
    return papers


def _fits(cited: Agreement, by_word: dict[str, list[Paper]]) -> dict[Paper, tuple[int, ...]]:
    rivals = {each for word in (*cited.numbers, *cited.dates) for each in by_word[word]}
    # By its name alone, a contract fits only where no dates differ.
    named = (each for noun in cited.nouns for each in by_word[noun])
    rivals.update(each for each in named if not (cited.dates and each.agreement.dates))
    return {each: fit for each in rivals if (fit := _fit(cited, each.agreement))}


def _best(fits: dict[Paper, tuple[int, ...]]) -> list[Paper]:
    most = max(fits.values(), default=None)
    return [each for each, fit in fits.items() if fit == most]


def _possible(cited: Agreement, by_word: dict[str, list[Paper]], source: Paper | None = None) -> list[Paper]:
    """The contracts that a document may change. `source` is that one, if it passes for a contract."""
    if source and not source.agreement.is_letter:
        numbers = [number for number in cited.numbers if len(by_word[number]) <= _MOST_VERSIONS]
        cited = cited.model_copy(update={"numbers": numbers})
    fits = _fits(cited, by_word)
    if cited.is_amendment and not fits:
        # It may have got the date wrong.
        fits = _fits(cited.model_copy(update={"dates": []}), by_word)
    if source:
        others = (each for each in fits if (each.content_id, each.part) != (source.content_id, source.part))
        fits = {each: fits[each] for each in others if not "" < source.date < each.date}
    # A letter cites a contract as exactly as the contract names itself.
    contracts = {each: fit for each, fit in fits.items() if not each.agreement.is_letter}
    return _best(contracts or (fits if cited.is_amendment else {}))


def naming_notes(papers: Sequence[Paper]) -> dict[int, list[Note]]:
    """By entry. They name only documents of the table, since no run has recorded the others as seen."""
    paths, notes = {paper.document_id: paper.path for paper in papers}, defaultdict(list)
    for paper in (paper for paper in papers if paper.named_by):
        if own := sorted(paths[pk] for pk in paper.named_by if pk in paths)[:MOST_NAMED]:
            notes[paper.entry_id].append(
                Note(code="named_in", params={"paths": ", ".join(own)}, part=paper.part)
            )
        if not paper.named_by <= paths.keys():
            notes[paper.entry_id].append(Note(code="named_outside", part=paper.part))
    return notes


def family_keys(papers: list[Paper]) -> dict[int, str]:
    """By entry, what the key of its `CurrentDocument` ends with."""
    ties, now = defaultdict(list), today().isoformat()
    for paper in papers:
        if paper.amends or paper.agreement.unmet:
            ties[paper.entry_id].append([paper.part])
        ties[paper.entry_id] += ([paper.part, 0, 0, 0, 0, 0, pk] for pk in sorted(paper.named_by))
        pending = int((paper.agreement.effective or "") > now)
        for contract in paper.amends:
            place = (paper.document_id, paper.entry_id, paper.part)
            ties[contract.entry_id].append([contract.part, *place, pending, crc32(paper.path.encode())])
    return {pk: "".join(";" + ".".join(map(str, tie)) for tie in own) for pk, own in ties.items() if own}
