"""Finds the headings that stand above a list's groups and pages, each kind as a place for a recipe."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from extraction.document.cells import Source
from extraction.document.lines import Line
from extraction.recipes.recipe import Lines, Origin

_MOST_LINES = 10
_LONGEST = 80
_LABEL = re.compile(r"([^\W\d_][^:\d]{0,30}?) ?:(?: +(.+))?")
_NUMBER = re.compile(r"\d(?:[\d.,/-]*\d)?")
_CONTINUED = re.compile(r"(.+?)(?: ?[(,]| [-–—] )[^\d(,]+")
_FIRST_CELL = r"[^|#*\s](?:[^|\t]*[^|*\s])?"


@dataclass
class Heading:
    """All headings of one kind, such as "Unit 118" and "Unit 528"."""

    # The words that all of them print; none where only their place tells that they are of one kind.
    words: str
    place: Origin
    lines: list[Line] = field(default_factory=list)
    texts: list[str] = field(default_factory=list)

    def origin(self, *, without_words: bool = False) -> Origin:
        """`without_words` takes "118" of "Unit 118"."""
        update: dict[str, object] = {"lines": Lines(at=tuple(sorted({line.index for line in self.lines})))}
        if without_words and self.words and (lead := _escaped(self.words)) in self.place.part:
            update["part"] = self.place.part.replace(f"({lead} ", f"{lead} (", 1)
        return self.place.model_copy(update=update)


def lines_above(source: Source, lines: Sequence[Line], record: Line) -> list[Line]:
    """The text and section rows between a record and the rows before it on its page, the nearest first."""
    page, found = source.doc.page_at(record.start), []
    for line in reversed(lines[max(0, record.index - _MOST_LINES) : record.index]):
        if line.kind not in ("text", "section", "header", "carry") or source.doc.page_at(line.start) != page:
            break
        if line.kind in ("text", "section"):
            found.append(line)
    return found


def page_furniture(source: Source, lines: Sequence[Line]) -> set[str]:
    """The texts of the lines that most pages print alike."""
    pages = {(line.text, source.doc.page_at(line.start)) for line in lines if line.kind == "text"}
    least = max(2, len(source.doc.pages) / 2)
    return {text for text, count in Counter(text for text, _ in pages).items() if count > least}


def headings_above(source: Source, lines: Sequence[Line], records: Sequence[Line]) -> dict[str, Heading]:
    """By their shape, which is the same in all documents of a layout. The nearest kinds come first."""
    own, furniture = {line.index for line in records}, page_furniture(source, lines)
    found: dict[str, Heading] = {}
    last_page = 0
    for record in (line for line in records if line.index - 1 not in own):
        page = source.doc.page_at(record.start)
        current = {heading.texts[-1] for heading in found.values()} if page != last_page else set()
        last_page = page
        for distance, line in enumerate(lines_above(source, lines, record)):
            if line.index in own:
                break
            is_title = distance == 0 and line.text not in furniture
            for shape, words, place, text in _shapes(source, line, current, is_title=is_title):
                heading = found.setdefault(shape, Heading(words, place))
                heading.lines.append(line)
                heading.texts.append(text)
    return found


def _shapes(
    source: Source, line: Line, current: set[str], *, is_title: bool
) -> Iterator[tuple[str, str, Origin, str]]:
    texts = filter(None, (source.text[start:end].strip("#* ") for start, end in line.cells))
    for index, text in enumerate(texts):
        # "Sales (continued)" at the top of a page leaves "Sales" in force.
        goes_on = (shorter := _CONTINUED.fullmatch(text)) is not None and shorter[1] in current
        if goes_on or len(text) > _LONGEST or (text.endswith(".") and text.count(" ") > 5):
            continue
        if label := _LABEL.fullmatch(text):
            yield f"{label[1]}:", label[1], Origin(where="above", label=label[1]), text
        elif len(pieces := _NUMBER.split(text)) > 1 and re.search(r"[^\W\d_]", text):
            shape = r"\d[\d.,/-]*".join(map(_escaped, pieces))
            place = Origin(where="above", part=rf"(?:^|[\t|#*] ?|  )({shape})(?:$|[\t*]| \||  )")
            yield "#".join(pieces), pieces[0].strip(), place, text
        if index == 0 and is_title and not label:
            yield "", "", Origin(where="above", part=_FIRST_CELL), text


def _escaped(text: str) -> str:
    return re.sub(r"([^\w \x80-\U0010ffff])", r"\\\1", text)
