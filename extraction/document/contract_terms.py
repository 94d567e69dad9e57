"""A contract's term, renewal and notice period: which column holds which, and what its words mean.

The grammar is strict. One word that it does not know may change the meaning, so the text is then unclear.
"""

import re
from dataclasses import dataclass
from datetime import date
from typing import Literal

from extraction.plan import Column
from parsing.values.dates import find_dates
from parsing.values.durations import Duration, find_durations
from parsing.values.number_words import numbers_in_words
from parsing.values.text_search import fold, words_of

TermRole = Literal["start", "term", "renewal", "notice", "deadline", "end", "exit"]
# The days on which notice can end a contract. "term" is the end of a term.
Anchor = Literal["term", "any", "fifteenth", "month", "quarter", "half", "year", "anniversary"]

_NAMES: dict[TermRole, str] = {
    "exit": r"(frueheste|naechstmoegliche)\w* (\w*ende|ausstieg|beendigung)\w*|(kuendbar|kuendigung) zum"
    r"|earliest (possible )?(end|exit|termination)( date)?",
    "deadline": r".*(kuendigungs(termin|stichtag|datum|deadline|tag)|(notice|cancell?ation) deadline"
    r"|(letzt|spaetest|stichtag|termin).*kuendig|kuendig.* (bis|spaetestens)\b"
    r"|(last|latest) (possible )?(day|date).*(notice|cancel|terminat)|deadline.*(notice|cancel|terminat)"
    r"|(notice|cancel|terminate) (due|by)\b|next notice date).*",
    "end": r".*(current (term|period|contract).*(end|expir)|(end|expiry) of (the )?current|next renewal"
    r"|(ende|ablauf).* (aktuell|laufend)|(aktuell|laufend|derzeitig).*(ende|ablauf)"
    r"|naechste verlaengerung).*",
    "start": r"(vertrags|laufzeit|miet)?(beginn|start)(datum)?|beginn der laufzeit|(contract |term )?start"
    r"( date| of (the )?term)?|commencement( date)?",
    "term": r"(erst|erste |mindest|grund|fest|vertrags)?(laufzeit|mietzeit)|(initial |first |contract )?term",
    "renewal": r"(automatische |vertrags)?verlaengerung(szeitraum|sdauer)?"
    r"|(auto |automatic )?renewal( term| period)?",
    "notice": r"(ordentliche )?kuendigungsfrist(en)?|(termination )?notice( period)?|period of notice",
}
_BARE_NOTICE = r"(naechste\w* |next )?(kuendigung|(notice|cancell?ation) date)"
_ENDS = r"(?:ende|schluss|ablauf)"
_A = r"(?:(?:a|the|each|any|every|eines|des|jeden|jedes) )*"
_ANCHORS: dict[Anchor, str] = {
    "fifteenth": rf"(?:15 ?(?:th|\.)?|fifteenth|fuenfzehnten) (?:or|oder) (?:to )?(?:the |zum )?"
    rf"(?:end of {_A}(?:calendar )?month|monatsende|ende {_A}(?:kalender)?monats)",
    "anniversary": rf"end of {_A}contract year|{_ENDS} {_A}vertragsjahre?s|vertragsjahresende",
    "half": rf"end of {_A}(?:calendar )?half[ -]year|{_ENDS} {_A}(?:kalender)?halbjahre?s"
    rf"|(?:kalender)?halbjahres{_ENDS}",
    "quarter": rf"end of {_A}(?:calendar )?quarter|quarter[ -]end|(?:kalender)?quartals{_ENDS}"
    rf"|{_ENDS} {_A}(?:kalender)?(?:quartals|vierteljahre?s)",
    "month": rf"end of {_A}(?:calendar )?month|month[ -]end|(?:kalender)?monats(?:{_ENDS}|letzten)"
    rf"|{_ENDS} {_A}(?:kalender)?monats",
    "year": rf"end of {_A}(?:calendar )?year|year[ -]end|(?:kalender)?jahres{_ENDS}"
    rf"|{_ENDS} {_A}(?:kalender)?jahre?s",
    "any": r"at any time|jederzeit",
}
_FOREVER = re.compile(
    r"\b(?:indefinite(?:ly)?|perpetual(?:ly)?|unlimited|until terminated|unbefristet\w*|unbestimmte zeit)\b"
)
_NONE = re.compile(r"(?:no|none|nein|keine)(?: automatic| automatische)?(?: renewal| verlaengerung)?\.?")
_TIMES = re.compile(r"\b(?:(once|einmalig)|(twice)|(\w+?)[ -]?(?:times|mal))\b")
_BEFORE_DATE = re.compile(r"(?:\b(from|ab|vom)|\b(?:until|through|ends on|bis|endet am))?(?: zum| dem)? ?$")
_THEN = re.compile(r"\b(?:then|thereafter|danach|dann|anschliessend)\b")
_EVENT = re.compile(r"\b(?:depends?|abhaengig|after|upon|nach|ab|until|bis|from|option\w*|event|ereignis)\b")
# Lengths in months that are printed without a number.
_SAID_OTHERWISE = {
    "year.to.year|yearly|annual(?:ly)?|(?:additional|another|further) year": 12,
    "jahr zu jahr|jaehrlich|jahresfrist": 12,
    r"half a year|halbe[nms]? jahre?s?|halbjaehrig\w*": 6,
    r"vierteljahr|vierteljaehrig\w*": 3,
    "month.to.month|monthly|monatlich|monatsfrist": 1,
}
_FILLERS = frozenset(
    [
        "a",
        "an",
        "the",
        "of",
        "for",
        "by",
        "to",
        "each",
        "time",
        "period",
        "periods",
        "term",
        "terms",
        "initial",
        "first",
        "minimum",
        "at",
        "least",
        "yes",
        "successive",
        "further",
        "additional",
        "consecutive",
        "automatic",
        "automatically",
        "renews",
        "renewal",
        "written",
        "writing",
        "in",
        "notice",
        "s",
        "prior",
        "before",
        "end",
        "expiry",
        "expiration",
        "current",
        "then",
        "contract",
        "agreement",
        "der",
        "die",
        "des",
        "den",
        "dem",
        "eine",
        "einer",
        "um",
        "jeweils",
        "je",
        "fuer",
        "auf",
        "von",
        "mit",
        "zum",
        "zur",
        "vor",
        "ablauf",
        "ende",
        "laufzeit",
        "frist",
        "ja",
        "mindestens",
        "spaetestens",
        "automatisch",
        "stillschweigend",
        "weitere",
        "verlaengert",
        "sich",
        "verlaengerung",
        "schriftlich",
        "laufzeitende",
        "vertragsende",
        "jeweiligen",
        "vertragslaufzeit",
        "mietzeit",
        "mindestlaufzeit",
        "fest",
    ]
)


class Unclear(Exception):
    def __init__(self, text: str) -> None:
        self.on_event = bool(_EVENT.search(fold(text)))


@dataclass(frozen=True)
class Term:
    """Indefinite without a length and an end."""

    length: Duration | None = None
    end: date | None = None
    # A start that its words name.
    start: date | None = None


@dataclass(frozen=True)
class Renewal:
    """Some further terms, then one that repeats for ever, or no end, or nothing more."""

    first: tuple[Duration, ...] = ()
    repeated: Duration | None = None
    indefinite: bool = False


@dataclass(frozen=True)
class Notice:
    length: Duration
    anchor: Anchor = "term"


def term_role(column: Column) -> TermRole | None:
    if column.choices or column.type in ("number", "boolean"):
        return None
    name = " ".join(words_of(re.sub(r"\(.*\)", "", column.read_as or column.name)))
    role = next((role for role, pattern in _NAMES.items() if re.fullmatch(pattern, name)), None)
    if column.type == "date":
        described = re.fullmatch(_NAMES["deadline"], " ".join(words_of(column.description[:300])))
        if role is None and (described or re.fullmatch(_BARE_NOTICE, name)):
            return "deadline"
        return "deadline" if role == "notice" else None if role in ("term", "renewal") else role
    return role


def _without(text: str, start: int, end: int) -> str:
    return f"{text[:start]} {text[end:]}"


def _only_fillers(rest: str, text: str) -> None:
    if not _FILLERS.issuperset(words_of(re.sub(r"not? (?:less|later) than", "", rest))):
        raise Unclear(text)


def _length(rest: str, text: str) -> Duration:
    if len(found := find_durations(rest)) != 1:
        raise Unclear(text)
    _only_fillers(_without(rest, found[0].start, found[0].end), text)
    return found[0].value


def _is_forever(rest: str, text: str) -> bool:
    if found := _FOREVER.search(rest):
        _only_fillers(_without(rest, *found.span()), text)
    return bool(found)


def parse_term(text: str) -> Term:
    rest, days = fold(text), dict[bool, date]()
    if "verlaenger" in rest:
        raise Unclear(text)
    for found in reversed(find_dates(rest)):
        before = _BEFORE_DATE.search(rest[: found.start])
        assert before
        # 03/04/2027 can be read in two ways.
        if "/" in rest[found.start : found.end] or bool(before[1]) in days:
            raise Unclear(text)
        days[bool(before[1])], rest = found.value, _without(rest, before.start(), found.end)
    if False in days:
        _only_fillers(rest, text)
        return Term(end=days[False], start=days.get(True))
    return Term(None if _is_forever(rest, text) else _length(rest, text), start=days.get(True))


def parse_renewal(text: str) -> Renewal:
    if _NONE.fullmatch(fold(text)):
        return Renewal()
    first, stages = list[Duration](), _THEN.split(fold(text))
    for number, stage in enumerate(stages, 1):
        if times := _TIMES.search(stage):
            word = times[3] or ("1" if times[1] else "2")
            count = int(word) if re.fullmatch("[0-9]{1,2}", word) else max(numbers_in_words(word), default=0)
            if not count:
                raise Unclear(text)
            first += [_length(_without(stage, *times.span()), text)] * count
        elif number < len(stages):
            first.append(_length(stage, text))
        elif _is_forever(stage, text):
            return Renewal(tuple(first), indefinite=True)
        else:
            return Renewal(tuple(first), _length(stage, text))
    return Renewal(tuple(first))


def find_anchor(folded: str) -> tuple[Anchor, str]:
    """With the text that remains."""
    for anchor, pattern in _ANCHORS.items():
        if found := re.search(rf"\b(?:{pattern})\b", folded):
            return anchor, re.sub(_ANCHORS["any"], "", _without(folded, *found.span()))
    return "term", folded


def parse_notice(text: str) -> Notice:
    anchor, rest = find_anchor(fold(text))
    return Notice(_length(rest, text), anchor)


def is_borne_out(role: TermRole, value: str, quoted: str) -> bool:
    """Whether the quotes print the lengths, dates and the kind of end that a model's short form gives."""
    if role in ("deadline", "end", "exit"):
        return not find_dates(value)
    value, quoted = fold(value), fold(quoted)
    printed = {found.value for found in find_durations(quoted)}
    for words, months in _SAID_OTHERWISE.items():
        printed |= {Duration(months)} if re.search(rf"\b(?:{words})\b", quoted) else set()
    if "anniversary" in quoted:
        numbers = {*numbers_in_words(quoted), *map(int, re.findall(r"\b[0-9]{1,2}(?![0-9])", quoted))}
        printed |= {Duration(12 * number) for number in numbers}
    anchor, rest = find_anchor(value)
    # Contracts word an end in more ways than the grammar knows, but none may be dropped or exchanged.
    if role == "notice" and find_anchor(quoted)[0] not in ("term", "any", anchor):
        return False
    days = {found.value for found in find_dates(quoted)}
    return all(found.value in printed for found in find_durations(rest)) and (
        "/" in quoted or all(found.value in days for found in find_dates(value))
    )
