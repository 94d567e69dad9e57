"""Takes the literal parts out of a request: quoted terms, folders and comparisons."""

import re
from dataclasses import dataclass

from extraction.plan import Condition, Operator
from extraction.planning.request.remaining_text import STRUCK, Wording, entry
from extraction.vocabulary import phrases
from parsing.values.convention import GERMAN
from parsing.values.currencies import CURRENCY, currency_in
from parsing.values.dates import find_dates
from parsing.values.grammar import SCALE_WORD, power_of
from parsing.values.numbers import as_text, read_in_any_language, scaled
from parsing.values.text_search import any_term_source

QUOTED = r"""[„“"«»]([^„“”"«»]+)[“”"«»]|(?<!\w)['‘‚](\w(?:[^'‘’]*\S)?)['’‘](?!\w)"""
YEAR = r"(?<![\w./-])(?:19[5-9]|20\d)\d(?!\w|[.,]\d)"
_ALONE = r"(?![\w/]|[-.,]\d)"
# A word with a slash is a folder only with a year, a second slash or a closing one: "net/gross" is none.
_PATH = (
    r"(?:\bunter |\bunder )?(?<!\S)()()((?=[\w./-]*[^\W\d])[\w.-]+/(?:[\w.-]+/[\w./-]*|\d{4}|(?![^\s,?]))"
    r"|\d{4}/[^\W\d][\w./-]*)(?![\w-])"
)
_SIGNS: dict[str, Operator] = {
    ">": "gt",
    "<": "lt",
    ">=": "gte",
    "<=": "lte",
    "≥": "gte",
    "≤": "lte",
    "=": "eq",
    "!=": "ne",
}
# Searching only this far around a value keeps the time for a long request linear.
NEAR = 100
ORDERED: tuple[Operator, ...] = ("gte", "lte", "gt", "lt", "ne", "eq")


@dataclass(slots=True)
class Placed:
    """A condition, and where the request states it."""

    condition: Condition
    start: int
    end: int


def take_folders(wording: Wording) -> list[str]:
    name = rf"(?:{QUOTED}|([^\s,;{STRUCK}]+))"
    folder = entry("folder", "places")
    filler = "|".join(entry(name) for name in ("filler", "of", "within", "from"))
    matches = [
        *wording.take(rf"(?:in|from|under) the {name} {folder}"),
        *wording.take(rf"{folder}:? (?!{filler}){name}"),
        *wording.take(_PATH),
    ]
    return [(match[1] or match[2] or match[3]).rstrip(".?!").strip("/") for match in matches]


def _amount(name: str) -> str:
    units = any_term_source(phrases("roles", "quantity"), western=True)
    return (
        rf"(?P<{name}>(?:{CURRENCY} ?)?"
        rf"(?P<{name}_digits>-?\d{{1,3}}(?: \d{{3}})+(?:[.,]\d+)?\b|-?\d(?:[\d.,'’]*\d)?)(?:[.,]-)?"
        rf"(?P<{name}_k> ?(?:{SCALE_WORD}|k\b|[kt](?=€|eur\b))(?:eur\b)?)?"
        rf"(?: ?{CURRENCY}|(?P<{name}_percent> ?%| prozent| percent)|(?P<{name}_units> ?(?:{units})\b))?)"
    )


def _value(match: re.Match[str], name: str) -> str | None:
    found = read_in_any_language(match[f"{name}_digits"])
    scale = (match[f"{name}_k"] or "").upper().removesuffix("EUR")
    return as_text(scaled(found.value, power_of(scale) if scale else 0)) if found else None


def _is_year(match: re.Match[str], name: str) -> bool:
    return re.fullmatch(YEAR, match[name]) is not None


def take_comparisons(wording: Wording, names: dict[str, str]) -> list[Placed]:
    """Comparisons of numbers. Their subject is left empty unless a unit, "10 Stück", shows it."""
    # Compiling the patterns for numbers takes longer than all the rest of planning.
    found = _take_numbers(wording, names) if re.search(r"\d", wording.rest) else []
    for match in wording.take(entry("negative", "comparisons")):
        found.append(Placed(Condition(text=match[0], operator="lt", values=["0"]), *match.span()))
    return sorted(found, key=lambda placed: placed.start)


def _take_numbers(wording: Wording, names: dict[str, str]) -> list[Placed]:
    found: list[Placed] = []

    def add(match: re.Match[str], *bounds: tuple[Operator, str]) -> None:
        groups = match.groupdict()
        counted = any(groups.get(f"{name}_units") for _, name in bounds)
        rated = any(groups.get(f"{name}_percent") for _, name in bounds)
        subject = names["quantity"] if counted else names["vat_rate"] if rated else ""
        currency = currency_in(match[0]) or currency_in(match[0].upper().replace("EUR", " EUR")) or ""
        for operator, name in bounds:
            if (value := _value(match, name)) is not None:
                condition = Condition(
                    text=match[0], operator=operator, subject=subject, values=[value], currency=currency
                )
                found.append(Placed(condition, *match.span()))
                wording.strike(*match.span())

    def word(name: str) -> str:
        return entry(name, "comparisons")

    a, b = _amount("a") + _ALONE, _amount("b") + _ALONE
    for match in wording.find(rf"{word('between')} {_amount('a')}(?: {word('until')} | ?[-–] ?){b}"):
        if not (_is_year(match, "a") and _is_year(match, "b")) and not _before_month(wording, match):
            add(match, ("gte", "a"), ("lte", "b"))
    for match in wording.find(rf"(?<![\w.,]){a} (?:(?P<more>{word('or_more')})|{word('or_less')})"):
        # In "above 50 and below 200", the words open the next comparison.
        if not re.match(rf" (?:(?:than|als) )?(?!{YEAR}){b}", wording.rest[match.end() :], re.IGNORECASE):
            add(match, ("gte" if match["more"] else "lte", "a"))
    for operator in ORDERED:
        signs = "|".join(rf"(?<![<>!]){sign}" for sign, meant in _SIGNS.items() if meant == operator)
        for match in wording.find(rf"(?:{word(operator)}|{signs}) ?{a}"):
            is_period = _is_year(match, "a") and re.match(
                rf"{entry('gte', 'periods')}|{entry('lte', 'periods')}|{word('ne')}", match[0], re.I
            )
            if not is_period and not _before_month(wording, match):
                add(match, (operator, "a"))
    for match in wording.find(rf"(?<![\w.,-]){a}"):
        if match["a_percent"] or match["a_units"] or currency_in(match[0]):
            add(match, ("eq", "a"))
    return found


def _before_month(wording: Wording, match: re.Match[str]) -> bool:
    """Whether the number is the day of a date, as in "ab 1. März 2025" or "bis 31.03.25"."""
    start = max(0, match.start() - NEAR)
    dates = find_dates(wording.rest[start : match.end() + NEAR], GERMAN)
    return any(start + found.start < match.end() and start + found.end > match.start() for found in dates)
