"""Turns a German or English request into a plan, without a model."""

import re
from collections.abc import Callable
from datetime import date
from functools import cache
from typing import Literal

from extraction.kinds import DOCUMENT_KINDS, PRICED, kind_of, kind_of_noun, kinds_in, names_entries
from extraction.plan import Column, Plan
from extraction.planning.request.conditions import add_conditions
from extraction.planning.request.doubts import require_understood
from extraction.planning.request.follow_ups import amended, follows_up
from extraction.planning.request.literals import QUOTED
from extraction.planning.request.parser import take_parts
from extraction.planning.request.parts import Names, Parts, Term
from extraction.planning.request.remaining_text import entry
from extraction.roles import DATES, LINE_AMOUNTS, OF_DOCUMENT, meaning_of, role_of, type_of
from extraction.vocabulary import keys_of, lexicon, phrases
from parsing.values.languages import language_of
from parsing.values.text_search import fold

_DEFAULT_COLUMNS = {
    "line": ("description", "quantity", "unit_price", "amount"),
    "row": ("description", "amount"),
    "entry": ("date", "description", "amount"),
    "section": ("section", "heading", "passage"),
    "invoice": ("document_number", "date", "seller", "total"),
    "credit_note": ("document_number", "date", "seller", "total"),
    "reminder": ("document_number", "date", "seller", "amount"),
    "order": ("order_number", "date", "seller", "amount"),
    "quotation": ("number", "date", "seller", "amount"),
    "delivery_note": ("number", "date", "seller"),
    "statement": ("title", "date"),
    "amendment": ("title", "date", "parties"),
    "contract": ("title", "date", "parties"),
    "document": ("title", "date"),
}
_ONLY_IN_LINES = {"quantity", "unit_price", "article_number", "position", "unit"}
# Verbs whose parts stand apart: "gleiche … ab", "match … against".
_RECONCILE = (
    r"\b(?:gleiche?|stimme)\b.+\bab\b(?! ?\d)|\bstelle\b.+\bgegenüber\b|\b(?:match|check)\b.+\bagainst\b"
    r"|^\W*(?:please )?match\b.+\b(?:with|to)\b|\bprüfe\b.+\bgegen\b"
)


def request_language(text: str, default: str = "en") -> Literal["de", "en"]:
    keys = keys_of(re.sub(QUOTED, " ", text))
    found = language_of(keys, {language: _words_of(language) for language in ("de", "en")})
    return "de" if (found or default).startswith("de") else "en"


@cache
def _words_of(language: str) -> set[str]:
    return {
        key
        for section in ("request", "records", "roles", "comparisons", "periods")
        for name in set(lexicon(section).names.values())
        for key in keys_of(" ".join(phrases(section, name, language)))
    }


def asks_to_reconcile(request: str) -> bool:
    """Whether a request wants documents compared with each other, which reading each alone cannot do."""
    words = re.sub(QUOTED, " ", request)
    return re.search(f"{entry('reconcile')}|{_RECONCILE}", words, re.IGNORECASE) is not None


def plan_request(
    request: str,
    *,
    columns: list[str] | None = None,
    language: str = "en",
    previous: Plan | None = None,
    today: date | None = None,
    is_seller: Callable[[str], bool] | None = None,
    printed_columns: Callable[[str, list[str]], list[Column]] | None = None,
) -> Plan | None:
    """None where the request asks for no records. `language` counts where the request shows none.

    `printed_columns` gives the columns of the list that a noun names in some folders, if there is one.
    Raises `NotUnderstood` rather than pass over a part of the request.
    """
    spoken = request_language(request, previous.language if previous else language)
    names = Names(spoken)
    parts = take_parts(request, names, today or date.today(), is_seller)
    given = [name.strip() for name in columns or [] if name.strip()]
    # Beside given columns, "all taxes" names the records and no further column.
    alone = (
        parts.columns[0] if given and len(parts.columns) == 1 and not (parts.records or parts.noun) else ""
    )
    parts.columns = given or parts.columns
    if previous and follows_up(parts, previous):
        require_understood(parts, kind_of(previous))
        return amended(previous, parts, _typed(parts.columns, kind_of(previous)), names)
    compared = [placed.condition.subject for placed in parts.comparisons if placed.condition.subject]
    if (
        parts.noun
        and not parts.records
        and not parts.columns
        and compared
        and not any(map(role_of, compared))
    ):
        # "Alle Mitarbeiter mit Gehalt über 50.000" asks for the rows of a table of its own.
        parts.columns = [names["name"], *compared]
    printed = _printed_columns(parts, printed_columns) if printed_columns else {}
    parts.columns = parts.columns or list(printed)
    kind = "row" if printed else _kind(parts, given=bool(given))
    if kind is None:
        return None
    if kind in ("line", "row") and given and _is_own_list(parts):
        terms = [term for term in parts.terms if not _describes_list(term, parts)]
        kind, parts.terms = "row" if terms != parts.terms else kind, terms
        # "By vehicle" names a column, and no sender.
        asked_for = set(map(fold, given))
        parts.named = {role: one for role, one in parts.named.items() if not asked_for >= set(map(fold, one))}
    require_understood(parts, kind)
    record = names[kind]
    if kind == "row" and parts.noun:
        record = record if kind_of_noun(parts.noun.text) else parts.noun.text
        parts.terms = [term for term in parts.terms if term.start != parts.noun.start]
    if kind in ("line", "row") and role_of(alone) == "vat" and "every" in parts.cues:
        kind, record = "row", alone
    asked = given or _with_defaults(parts.columns, kind, names)
    if kind == "row" and _asks_for_entries(parts):
        record, asked = names["entry"], given or _with_defaults(parts.columns, "entry", names)
    plan = Plan(
        unit="document" if kind in DOCUMENT_KINDS else "record",
        record=record,
        columns=[printed.get(column.name, column) for column in _typed(asked, kind)],
        kinds=_document_kinds(parts, kind),
        language=spoken,
    )
    add_conditions(plan, parts, names, add_columns=not given)
    return plan


def _is_own_list(parts: Parts) -> bool:
    """ "Mileage lines" with columns that no invoice has are no invoice's lines."""
    unknown = sum(not (meaning.role and meaning.exact) for meaning in map(meaning_of, parts.columns))
    return unknown * 2 > len(parts.columns) and not any(kinds_in(phrase.text) for phrase in parts.records)


def _describes_list(term: Term, parts: Parts) -> bool:
    """Words that the columns repeat, and "of every return", say what is listed and rule nothing out."""
    if term.strict or term.negated:
        return False
    if re.search(rf"{entry('of')} {entry('every')} $", parts.text[: term.start], re.IGNORECASE):
        return True
    stems = {key[:4] for name in parts.columns for key in keys_of(name)}
    return all(key[:4] in stems for words in term.words for key in keys_of(words))


def _asks_for_entries(parts: Parts) -> bool:
    return any(names_entries(phrase.text) for phrase in parts.records)


def _printed_columns(parts: Parts, find: Callable[[str, list[str]], list[Column]]) -> dict[str, Column]:
    """For a request such as "all employees", which names records and no columns."""
    nouns = parts.records or ([parts.noun] if parts.noun and {"every", "command"} & parts.cues else [])
    if parts.columns or len(nouns) != 1 or kind_of_noun(nouns[0].text) not in (None, "line", "row"):
        return {}
    if _asks_for_entries(parts) or kinds_in(nouns[0].text) or {"contains", "bought"} & parts.cues:
        return {}
    return {column.name: column for column in find(nouns[0].text, parts.folders)}


def _kind(parts: Parts, *, given: bool) -> str | None:
    """What one row is: the record that the request names, or else the one that its columns belong to."""
    kinds = [phrase.record for phrase in parts.records]
    documents = [kind for kind in kinds if kind in DOCUMENT_KINDS]
    roles = {
        role_of(name) for name in parts.columns + [placed.condition.subject for placed in parts.comparisons]
    }
    of_lines = bool(roles & _ONLY_IN_LINES) or ("description" in roles and bool(roles & LINE_AMOUNTS))
    foreign = any(not meaning.role or not meaning.exact for meaning in map(meaning_of, parts.columns))
    billed = bool(set(PRICED) & set(kinds))
    if "row_per" in parts.cues and kinds:
        return kinds[0]
    if "line" in kinds:
        # "Artikel" are also what treaties and regulations are made of.
        return "section" if "heading" in parts.cues and not of_lines else "line"
    if "section" in kinds:
        return "section"
    if _asks_for_entries(parts) and not billed:
        return "row"
    if "row" in kinds:
        of_lines &= not any(lexicon("any_rows").found(keys_of(phrase.text)) for phrase in parts.records)
        return "line" if billed or not parts.columns or (of_lines and not foreign) else "row"
    if documents and not parts.noun:
        return "line" if of_lines and billed else documents[0]
    if billed or (
        "bought" in parts.cues and (parts.terms or parts.named or parts.dates or "every" in parts.cues)
    ):
        return "line"
    if parts.noun and parts.columns:
        return "row" if foreign or not roles & (_ONLY_IN_LINES | LINE_AMOUNTS) else "line"
    if (of_lines and not foreign) or (parts.noun and role_of(parts.noun.text) in LINE_AMOUNTS):
        return "line"
    asks = given or bool({"every", "command"} & parts.cues)
    if parts.columns and (asks or len(parts.columns) > 1):
        return "row" if foreign else "invoice"
    if parts.comparisons or parts.rank or (asks and "seller" in parts.named):
        return "line"
    if parts.terms and (asks or any(term.strict for term in parts.terms)):
        return "section"
    return "document" if asks and (parts.dates or parts.folders) else None


def _document_kinds(parts: Parts, kind: str) -> list[str]:
    """Those that the request names, where the record does not already say it."""
    named = [
        each for phrase in parts.records if phrase.before().kind != "lacks" for each in kinds_in(phrase.text)
    ]
    if kind in DOCUMENT_KINDS:
        # "Invoices and reminders" asks for both, and "invoices for order 17" does not.
        listed = [phrase.record for phrase in parts.records if phrase.before().kind in ("and", "or", "comma")]
        named = [kind, *(each for each in listed if each in named)]
        return named if len(set(named)) > 1 and kind != "document" else []
    return list(dict.fromkeys(named)) if kind == "line" else []


def _with_defaults(asked: list[str], kind: str, names: Names) -> list[str]:
    """The asked columns, after what is needed to tell the rows apart."""
    defaults = list(_DEFAULT_COLUMNS[kind])
    roles = {role_of(name) for name in asked}
    if kind == "line" and roles & (_ONLY_IN_LINES | LINE_AMOUNTS | {"description"}):
        defaults = defaults[:1]
    elif kind == "section":
        roles |= {"section" for name in asked if kind_of_noun(name) == "section" or role_of(name) == "number"}
        roles |= {"heading"} if "title" in roles else set()
        roles |= {"passage" for name in asked if lexicon("request").exact(keys_of(name)) == "body"}
    elif kind == "entry":
        roles |= {"date"} if roles & DATES else set()
    elif kind != "line" and asked:
        defaults = [] if kind == "row" or any(roles) else defaults[:1]
    missing = [role for role in defaults if role not in roles]
    first, last = ([names[role] for role in missing if (role == "passage") == long] for long in (False, True))
    return first + asked + last


def _typed(names: list[str], kind: str) -> list[Column]:
    unique: dict[str, str] = {}
    for name in names:
        unique.setdefault(fold(name), name)
    return [
        Column(name=name, type=type_of(name), per_document=_is_of_document(name, kind))
        for name in unique.values()
    ]


def _is_of_document(name: str, kind: str) -> bool:
    role, _, exact = meaning_of(name)
    if kind == "row" or (kind == "section" and role == "title"):
        return False
    return kind in DOCUMENT_KINDS or (exact and role in OF_DOCUMENT)
