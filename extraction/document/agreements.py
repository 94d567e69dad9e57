"""What a contract says about itself and an amendment about its contract, by which the two are linked."""

import re
from bisect import bisect_right

from extraction.document.cells import Source
from extraction.document.contract_terms import term_role
from extraction.kinds import kind_of
from extraction.plan import Plan
from extraction.records import Agreement, Reading
from extraction.roles import meaning_of
from extraction.vocabulary import keys_of, phrases
from parsing.values.dates import find_dates
from parsing.values.text_search import fold, words_of

_OPENING = 1500
_SHORT = 4000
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
    return kind == "amendment" or (kind != "contract" and bool(_AMENDS.search(fold(source.text[:_SHORT]))))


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


def _agreement_of(source: Source, *, amends: bool, own_date: str | None) -> Agreement:
    opening = source.text[:_OPENING]
    folded, dates = fold(opening), []
    for found in find_dates(opening, source.convention):
        before = fold(opening[max(0, found.start - 200) : found.start])
        # An amendment cites a date after the contract's name; any other is its own, or a new term's.
        cites = _CITED_DATE.search(before) and _NOUN.search(before) and "wirkung" not in before[-20:]
        if cites or not amends:
            dates.append(found.value.isoformat())
    if not amends:
        # Many contracts are dated only beside the signatures.
        closing = find_dates(source.text, source.convention, max(_OPENING, len(source.text) - _OPENING))
        dates += [*filter(None, [own_date]), *(found.value.isoformat() for found in closing)]
    numbers = ["".join(words_of(one)) for one in _NUMBER.findall(folded) if not find_dates(one)]
    return Agreement(
        is_amendment=amends,
        nouns=list(dict.fromkeys(_NOUN.findall(folded if amends else folded[:300])))[:_MOST],
        numbers=[one for one in dict.fromkeys(numbers) if not re.fullmatch(r"(vom|of|am|on)\d+", one)][
            :_MOST
        ],
        dates=list(dict.fromkeys(dates))[:_MOST],
        parties=list(dict.fromkeys(_companies(opening)))[:_MOST],
    )


def add_agreement(reading: Reading, source: Source) -> None:
    """Gives the reading what links it to others, and its cells their sections."""
    identity = reading.identity
    cited = _agreement_of(source, amends=is_amendment(source, identity.kind), own_date=identity.date)
    changes = {"effective", "unmet", "replacements"}
    identity.agreement = cited.model_copy(
        update={name: value for name, value in identity.agreement or () if name in changes}
    )
    sections = list(_SECTION.finditer(source.text))
    for cell in (cell for record in reading.records for cell in record.cells.values() if cell.spans):
        at = bisect_right(sections, cell.spans[0][0], key=lambda match: match.start())
        cell.section = sections[at - 1][1].lower() if at else None
