"""Cuts a document into sections, and finds those that hold a term."""

import re
from dataclasses import dataclass

from extraction.document.cells import Source, Span
from extraction.plan import Condition
from extraction.records import Cell
from extraction.vocabulary import pattern
from parsing.values.dates import find_dates
from parsing.values.text_search import find_term

_NAMED = rf"(?:§§? ?|(?i:{pattern('places', 'section')})\.? ?)(?:\d+[a-z]{{0,2}}(?:\.\d+)*|[IVXL]+)\b"
_NUMBER = re.compile(
    rf"({_NAMED}|\d{{1,3}}(?:\.\d{{1,3}})+|\d{{1,3}}(?=[.)\s])|[IVX]+(?=\.))[.):]?(?:\s+[-–:])?(?:\s+|$)"
)
# A number that opens a line begins a section only before a capital: "§ 5 gilt" and "1. Januar" do not.
_OPENER = re.compile(
    rf"^(?:\| )?({_NAMED}\.?|\d{{1,2}}(?:\.\d{{1,2}})+\.?|\d{{1,2}}\.)"
    r"(?:\s+[-–:|])?(?:[ \t]+(?=[A-ZÄÖÜ\"“„])|$)",
    re.MULTILINE,
)
_RUN_IN = re.compile(r"[^\n.:|\t]{2,80}(?=[.:]\s|\n|\t| \||$)")
_SENTENCE_END = re.compile(r"(?<=[^\W\d_]{4}[.!?])\s+|\n\n")
_EXCERPT = 240


@dataclass(slots=True)
class Section:
    start: int
    end: int
    number: Span | None
    heading: Span | None
    body: int


def find_sections(source: Source) -> list[Section]:
    """Headings begin sections. Where a document marks none of its numbered clauses as such, numbers do."""
    text = source.text
    blocks = source.doc.blocks
    sections = [_headed(text, block.start, block.end) for block in blocks if block.kind == "heading"]
    if source.doc.media_type != "text/markdown" or len(sections) < 2:
        by_sign = sum(text.startswith("§", section.number[0]) for section in sections if section.number) > 1
        openers = [match for match in _OPENER.finditer(text) if _opens_clause(source, match)]
        if by_sign or sum(match[1].startswith("§") for match in openers) > 1:
            openers = [match for match in openers if not match[1][0].isdigit()]
        taken = {source.line_at(section.start) for section in sections}
        sections += [
            _numbered(text, match) for match in openers if source.line_at(match.start()) not in taken
        ]
    if not sections:
        return [Section(block.start, block.end, None, None, block.start) for block in blocks]
    sections.sort(key=lambda section: section.start)
    if text[: sections[0].start].strip("# \n"):
        sections.insert(0, Section(0, 0, None, None, 0))
    for section, end in zip(sections, [section.start for section in sections[1:]] + [len(text)], strict=True):
        section.end = end
    return sections


def _headed(text: str, start: int, end: int) -> Section:
    begin = start + len(re.findall(r"^[# ]*", text[start:end])[0])
    number = _NUMBER.match(text, begin, end)
    words = number.end() if number else begin
    return Section(start, end, number.span(1) if number else None, (words, end) if words < end else None, end)


def _opens_clause(source: Source, match: re.Match[str]) -> bool:
    before = source.text[max(0, match.start() - 40) : match.start()]
    dates = find_dates(source.text, source.convention, match.start(), match.end() + 20)
    wrapped = re.search(r"\b[a-zäöüß]+,?\n\Z", before)
    return not wrapped and not (dates and dates[0].start == match.start(1))


def _numbered(text: str, match: re.Match[str]) -> Section:
    number = (match.start(1), match.start(1) + len(match[1].rstrip(".")))
    begin = match.end() + len(re.findall(r"^\s*", text[match.end() : match.end() + 3])[0])
    heading = _RUN_IN.match(text, begin)
    words = heading[0].split() if heading else []
    if (
        heading
        and len(words) <= 10
        and sum(word[0].islower() and len(word) > 3 for word in words) <= len(words) // 4
    ):
        return Section(match.start(), 0, number, heading.span(), heading.end())
    return Section(match.start(), 0, number, None, match.end())


def under_heading(source: Source, name: str) -> Cell:
    """The opening of the section that a name heads, such as "Governing Law"."""
    for section in find_sections(source):
        if section.heading and find_term(source.text, name, *section.heading, whole=True):
            start, end = opening(source, section)
            if start < end:
                return source.cell(start, end, header=source.text[slice(*section.heading)])
    return Cell()


def opening(source: Source, section: Section) -> Span:
    words = source.text[section.body : section.end]
    first = section.body + len(words) - len(words.lstrip(" \t\n.:"))
    return excerpt(source, (first, min(first + 20, section.end)), (first, section.end))


def only_groups_others(source: Source, section: Section) -> bool:
    """True for a heading such as "Title 2" that has no text of its own."""
    return section.end < len(source.text) and not source.text[section.body : section.end].strip("# \n")


def places_of(source: Source, condition: Condition, span: Span | None) -> list[Span]:
    if span is None:
        return []
    found = (find_term(source.text, term, *span, whole=condition.whole_words) for term in condition.values)
    return sorted(place for places in found for place in places)


def excerpt(source: Source, place: Span, within: Span) -> Span:
    """The sentence around a place, cut at words where it is long."""
    text = source.text
    start, end = max(within[0], place[0] - _EXCERPT), min(within[1], place[1] + _EXCERPT)
    if breaks := list(_SENTENCE_END.finditer(text, start, place[0])):
        start = breaks[-1].end()
    elif start > within[0]:
        start = text.find(" ", start, place[0]) + 1 or start
    if following := _SENTENCE_END.search(text, place[1], end):
        end = following.start()
    elif end < within[1]:
        end = max(text.rfind(" ", place[1], end), place[1])
    words = text[start:end]
    return start + len(words) - len(words.lstrip(" \n.:")), start + len(words.rstrip(" \n#"))
