"""What a contract says about itself and an amendment about its contract, by which the two are linked."""

import re
from bisect import bisect_right
from collections.abc import Iterable

from extraction.document.cells import Source
from extraction.document.contract_terms import term_role
from extraction.kinds import kind_of
from extraction.plan import Plan
from extraction.records import Agreement, Identity, Reading
from extraction.roles import meaning_of
from extraction.vocabulary import keys_of, phrases
from parsing.values.convention import Convention, infer_convention
from parsing.values.dates import find_dates
from parsing.values.text_search import fold, words_of

_OPENING = 1500
CITING_CHARACTERS = 4000
_MOST = 12
_OWN_ROLES = {"title", "parties", "issue_date", "date", "document_number", "seller", "buyer"}
_OWN_NAMES = re.compile(
    r"(?:vertrags?|contract|agreement|dokument|document) ?(?:name|titel|title|art|type?)?"
)
_NUMBER = re.compile(
    r"(?:vertrag\w*|vereinbarung|contract|agreement)[ -]?(?:nr|no|nummer|number|id|#)?\b\.?:? ?"
    r"([a-z]{0,6}[-/ ]?\d[\w./-]{2,30})"
)
_NOUN = re.compile(r"\b(?:\w+ (?:agreement|contract)|\w*(?:vertrag|vereinbarung)|lease)(?=e?s?\b)")
_TITLE_LINES = 10
_AMENDMENT = re.compile(
    r"(?<!inkl )(?<!mit )(?<!samt )\b(?:\w*nachtrag|amendment|addendum|side letter"
    r"|vertrags(?:aenderung|ergaenzung|verlaengerung)"
    r"|(?:aenderungs|ergaenzungs|zusatz|verlaengerungs|nachtrags)(?:vereinbarung|vertrag)"
    r"|(?:aenderung|ergaenzung|verlaengerung|anpassung|modification|extension|variation|supplement)"
    r"(?: \w+){0,2} (?:des|der|ihres|unseres|zum|zur|to|of)(?: \w+){0,4} "
    r"\w*(?:vertrag|vereinbarung|agreement|contract|lease)\w*"
    r"|(?:extension|variation|amending) agreement)\b"
)
# What only an amendment says.
_AMENDS = re.compile(
    r"wie folgt (?:geaendert|ergaenzt|neu gefasst)|\b(?:is|are) hereby amended (?!and restated)"
    r"|im uebrigen (?:bleib\w+|gelten|gilt) [^.]{0,80}unveraendert"
    r"|all other (?:terms|provisions)[^.]{0,80}remain (?:unchanged|the same)"
)
_LETTER = re.compile(r"\b(?:sehr geehrte|guten tag|hallo|liebe|dear|hello)[rs]?\b")
_BILL = re.compile(r"rechnung(?:s ?(?:nr|nummer|datum))?\b|\binvoice\b")
_ANY_CONTRACT = (
    "vertrag",
    "vereinbarung",
    "this agreement",
    "the agreement",
    "this contract",
    "the contract",
)
_CITED_DATE = re.compile(r"\b(?:vom|am|of|dated|on|effective|datum|date)(?: the)?:? ?$")
_SECTION = re.compile(
    r"(?im)(?:^[#* ]*(?:(?:§|section|article|artikel|clause|ziffer) ?(?=\d)|(?=\d\d?\.(?:\d\d?\.?)*\s))"
    r"|(?<=\. )§ ?(?=\d+ [A-ZÄÖÜ]\w+\.))(\d\d?[a-z]?(?:\.\d\d?)*)"
)


def is_of_contracts(plan: Plan) -> bool:
    """Whether a row is a contract, to which its amendments then belong."""
    has_terms = (term_role(column) in ("renewal", "notice") for column in plan.columns)
    return kind_of(plan) == "contract" or (kind_of(plan) == "document" and any(has_terms))


def is_amendment(source: Source, kind: str | None) -> bool:
    """By the first line that names a contract or an amendment, as "2. Nachtrag zum Mietvertrag" does."""
    for start, end in source.lines[:_TITLE_LINES]:
        line = " ".join(words_of(source.text[start : min(end, start + 200)])[:10])
        if _AMENDMENT.search(line):
            return True
        if _NOUN.search(line):
            break
    # A contract with an amendment bound in behind it is still that contract.
    return kind == "amendment" or (
        kind != "contract" and bool(_AMENDS.search(fold(source.text[:CITING_CHARACTERS])))
    )


def names_the_document(name: str) -> bool:
    """Such a column has an amendment's own title or date, which changes nothing in its contract."""
    role, _basis, exact = meaning_of(name)
    return (exact and role in _OWN_ROLES) or bool(_OWN_NAMES.fullmatch(fold(name)))


def _companies(opening: str) -> list[str]:
    """Of each, the two words before its legal form."""
    forms = {tuple(keys_of(form)) for form in phrases("companies", "legal_form")}
    keys, names = keys_of(opening), []
    for at in range(1, len(keys)):
        is_form = any(tuple(keys[at : at + size]) in forms for size in (1, 2))
        if is_form and (keys[at - 1],) not in forms and keys[at - 1] not in ("co", "&"):
            before = keys[max(0, at - 2) : at]
            joins = before[0] in ("der", "die", "und", "and", "between", "zwischen", "the", "firma", "mit")
            names.append(" ".join(before[-1:] if joins else before))
    return names


def _named_in(opening: str, convention: Convention) -> Agreement:
    """All that may be the name, number or date of a cited contract, and the companies."""
    folded, dates = fold(opening), []
    for found in find_dates(opening, convention):
        before = fold(opening[max(0, found.start - 200) : found.start])
        # A date is cited after the contract's name; any other is the document's own, or a new term's.
        if _CITED_DATE.search(before) and _NOUN.search(before) and "wirkung" not in before[-20:]:
            dates.append(found.value.isoformat())
    numbers = ["".join(words_of(one)) for one in _NUMBER.findall(folded) if not find_dates(one)]
    return Agreement(
        nouns=_first(_NOUN.findall(folded)),
        numbers=_first(one for one in numbers if not re.fullmatch(r"(vom|of|am|on)\d+", one)),
        dates=_first(dates),
        parties=_first(_companies(opening)),
    )


def _first(words: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(words))[:_MOST]


def _agreement_of(source: Source, identity: Identity) -> Agreement:
    text, convention = source.text, source.convention
    own = _named_in(text[:_OPENING], convention)
    if is_amendment(source, identity.kind):
        return own.model_copy(update={"is_amendment": True})
    # Many contracts are dated only beside the signatures.
    opening = find_dates(text[:_OPENING], convention)
    closing = find_dates(text, convention, max(_OPENING, len(text) - _OPENING))
    before, after = ([found.value.isoformat() for found in some] for some in (opening, closing))
    own.dates = _first([*before, *filter(None, [identity.date]), *after])
    own.nouns = _first(_NOUN.findall(fold(text[:_OPENING])[:300]))
    cites = _named_in(text[:CITING_CHARACTERS], convention)
    own.is_letter = bool(_LETTER.search(fold(text[:_OPENING])))
    if identity.kind == "contract" and not own.is_letter:
        # Its own name and date fit every contract of the same form.
        cites.nouns = [noun for noun in cites.nouns[1:] if noun not in _ANY_CONTRACT]
        cites.dates = [day for day in cites.dates if cites.nouns and day not in before[:1]]
        cites.nouns = cites.nouns if cites.dates else []
    own.cites = cites if cites.numbers or cites.nouns else None
    return own


def change_cited_in(folded: str) -> Agreement | None:
    """For the opening of a document that no reader has seen, if it is an amendment or a letter."""
    head = " ".join(words_of(folded[:_OPENING]))
    title, first_noun = _AMENDMENT.search(head), _NOUN.search(head)
    is_titled = bool(title and (not first_noun or title.start() <= first_noun.start()))
    amends = is_titled or bool(_AMENDS.search(folded))
    if _BILL.search(head[: title.start() if title and is_titled else _OPENING // 3]):
        return None
    if not (amends or _LETTER.search(head)):
        return None
    cited = _named_in(folded, infer_convention(folded))
    return (
        cited.model_copy(update={"is_amendment": amends}) if amends or cited.numbers or cited.dates else None
    )


def add_agreement(reading: Reading, source: Source) -> None:
    """Gives the reading what links it to others, and its cells their sections."""
    identity = reading.identity
    cited = _agreement_of(source, identity)
    changes = {"effective", "unmet", "replacements"}
    identity.agreement = cited.model_copy(
        update={name: value for name, value in identity.agreement or () if name in changes}
    )
    sections = list(_SECTION.finditer(source.text))
    for cell in (cell for record in reading.records for cell in record.cells.values() if cell.spans):
        at = bisect_right(sections, cell.spans[0][0], key=lambda match: match.start())
        cell.section = sections[at - 1][1].lower() if at else None
