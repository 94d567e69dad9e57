"""Finds the value that stands beside or under a label."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from extraction.document.cells import Source, Span, once_per_source
from extraction.plan import ColumnType
from extraction.records import Cell
from extraction.roles import meaning_of
from extraction.vocabulary import keys_of, lexicon, phrases, tokens
from parsing.values.dates import find_dates
from parsing.values.text_search import any_term_source

_SEPARATOR = re.compile(r"[ \t]*(?:\([^()\n]{1,40}\))?[ \t.°*]*(?P<colon>[:=#])?[ \t:*]*")
_IDENTIFIER = re.compile(r"[^\W_][\w./-]*(?<![./-])")
# "RE 2025 001", where nothing else stands in its place.
_GROUPED = re.compile(r"(?:[A-Z]{1,4}|[A-Z-]{0,5}\d[\d/-]*)(?: (?:/ )?\d[\d/-]*){1,4}")
_BOX = re.compile(r"\d\d?[a-z]")
_IBAN = re.compile(r"\b[A-Z]{2}\d\d(?: ?[A-Z0-9]{4}){2,7}(?: ?\d{1,3})?\b")
_VAT_ID = re.compile(r"[A-Z]{2,3}[ -]?\d[\dA-Z. ]{6,14}\d\b")
IDENTIFIERS = ("document_number", "order_number", "customer_number", "vat_id", "iban")


@lru_cache(maxsize=256)
def _label_pattern(labels: tuple[str, ...]) -> re.Pattern[str]:
    spellings = [" ".join(keys_of(label)) for label in labels]
    either = any_term_source(spellings, gap="[ ./'’°-]{0,3}")
    return re.compile(rf"(?<![^\W_])(?:{either})(?:(?<=[#%])|(?![^\W\d_]))", re.IGNORECASE)


def label_spans(source: Source, labels: Sequence[str], limit: int | None = None) -> Iterator[Span]:
    return iter(_label_spans(source, tuple(labels), limit or len(source.text)))


@once_per_source
def _label_spans(source: Source, labels: tuple[str, ...], limit: int) -> list[Span]:
    return [match.span() for match in _label_pattern(labels).finditer(source.text, 0, limit)]


def _is_label(text: str) -> bool:
    return text.endswith(":") or (
        not re.search(r"\d", text) and lexicon("roles").exact(keys_of(text)) is not None
    )


def values_at(source: Source, label: Span, *, in_prose: bool) -> Iterator[Span]:
    """Where a label's value may stand, the likeliest place first."""
    text, line = source.text, source.line_at(label[0])
    segments = source.segments(line)
    index = next((index for index, (_, end) in enumerate(segments) if label[0] < end), None)
    separator = _SEPARATOR.match(text, label[1])
    if index is None or not separator:
        return
    start, end = segments[index]
    opens = not re.search(r"[^\W\d_] ?$", text[start : label[0]])
    if separator.end() < end:
        if in_prose or (opens and separator["colon"]):
            following = re.compile(r" [^\W\d_][\w.-]*: ").search(text, separator.end(), end)
            yield separator.end(), following.start() if following else end
        return
    if not opens and not in_prose:
        return
    beside = next((span for span in segments[index + 1 :] if text[slice(*span)].strip(": ")), None)
    # On a form with numbered boxes, what follows a label is the number of the next box.
    if beside and index and all(_BOX.fullmatch(text, *span) for span in (segments[index - 1], beside)):
        beside = None
    under = source.neighbour(label[0], 1)
    in_header = len(segments) > 2 and not any(re.search(r"[\d:]", text[slice(*span)]) for span in segments)
    for span in (under,) if in_header else (beside, under):
        if span and not _is_label(text[slice(*span)]):
            yield span[0] + len(re.findall(r"^[: ]*", text[slice(*span)])[0]), span[1]


def identifier(source: Source, span: Span, role: str, header: str | None) -> Cell:
    special = {"iban": _IBAN, "vat_id": _VAT_ID}.get(role)
    match = special.match(source.text, *span) if special else None
    if not match and role != "iban":
        in_groups = not find_dates(source.text, source.convention, *span)
        match = _GROUPED.fullmatch(source.text, *span) if in_groups else None
        match = match or _IDENTIFIER.match(source.text, *span)
    if not match or not re.search(r"\d", match[0]):
        blacked = source.cell(*span, header=header)
        return blacked if blacked.redacted else Cell()
    dates = find_dates(source.text, source.convention, *span)
    if dates and dates[0].start == match.start() and dates[0].end >= match.end():
        return Cell()
    return source.printed(match[0], *match.span(), header)


def labelled(
    source: Source,
    labels: Sequence[str],
    kind: ColumnType = "text",
    role: str | None = None,
    limit: int | None = None,
) -> Iterator[Cell]:
    """The values of every place where one of the labels stands."""
    in_prose = kind != "text" or role in IDENTIFIERS
    for label in label_spans(source, labels, limit):
        header = source.text[slice(*label)]
        if role == "vat_id" and _is_the_buyers(source, label[0]):
            continue
        for span in values_at(source, label, in_prose=in_prose):
            cell = (
                identifier(source, span, role, header)
                if role in IDENTIFIERS
                else source.cell(*span, kind, header)
            )
            # A date far along the line belongs to other words than the label.
            if cell.start is not None and cell.start - span[0] <= 12:
                yield cell
                break


def _is_the_buyers(source: Source, offset: int) -> bool:
    before = tokens(source.text, max(source.lines[source.line_at(offset)][0], offset - 12), offset)
    return bool(before) and lexicon("companies").exact([before[-1].key]) == "your"


def find_field(source: Source, name: str, kind: ColumnType) -> Cell:
    """The value of the label that a user names, or of a label that means the same."""
    role, _, exact = meaning_of(name)
    role = role if exact else None
    cells = list(labelled(source, [name], kind, role)) or list(
        labelled(source, phrases("roles", role or ""), kind, role)
    )
    if not cells and role == "iban" and (match := _IBAN.search(source.text)):
        return source.printed(match[0], *match.span())
    if not cells:
        return Cell()
    others = {str(cell.value): cell for cell in cells[1:] if cell.value != cells[0].value}
    return cells[0].model_copy(update={"conflicts": list(others.values())[:5]})
