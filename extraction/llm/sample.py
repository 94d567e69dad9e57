"""A sample of a document that shows each shape of line with real examples, however long the document is."""

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from functools import cached_property

from extraction.document.lines import Line
from extraction.roles import role_of
from parsing.document import ParsedDocument

_FIGURE = re.compile(r"\S*\d\S*")
_LABELLED = re.compile(r"[^\d:|]{2,40}:\s+\S")
_RULE = re.compile(r"([-=_*.] ?)\1{9,}")
_SHOWN_WHOLE = 5000
_LONGEST_LINE = 500
_LONGEST_PROSE = 240
_PROSE_WORDS = 9
_MOST_SINGLES = 120
_HEAD_LINES = 7
_OPENING_LINES = 12
_ROWS_OF_A_SHAPE = 3
# With fewer rows or like lines, a list costs less to read as text than to write a recipe for.
_LEAST_ROWS = 4
_LEAST_LINES = 8
# The same for entries in running text, which only their masked opening marks, as in "Lot 12:".
_LEAST_ENTRIES = 20
_NUMBERED = re.compile(r"[^\W\d_]{2,}\.? 9")


def masked(text: str) -> str:
    """The same for two lines that differ only in their figures."""
    return _FIGURE.sub("9", text).lower()


def _is_structured(line: Line) -> bool:
    figures = len(_FIGURE.findall(line.text))
    is_dense = figures >= 3 and 3 * figures >= len(line.text.split())
    return len(line.cells) > 1 or is_dense or bool(_LABELLED.match(line.text))


def _surplus(rows: dict[int, Hashable], shown: Counter[Hashable]) -> set[int]:
    """Of several rows that are wanted for their surroundings, those whose shape is shown often enough."""
    counts, surplus = shown.copy(), set()
    for index in sorted(rows) if len(rows) > 2 else ():
        counts[rows[index]] += 1
        if counts[rows[index]] > _ROWS_OF_A_SHAPE:
            surplus.add(index)
    return surplus


class Sample:
    def __init__(self, doc: ParsedDocument, lines: Sequence[Line]) -> None:
        self.doc, self.text, self.lines = doc, doc.text, lines
        # A recipe names a table by its number in this list, from 1.
        self.headers = list(dict.fromkeys(line.header for line in lines if line.header is not None))
        self._numbers = {header: number for number, header in enumerate(self.headers, 1)}
        self._openings = Counter(map(self._opening, lines))

    def _opening(self, line: Line) -> str:
        start, end = line.cells[0] if line.cells else (line.start, line.end)
        return masked(" ".join(self.text[start:end].split()[:2]))

    def shape(self, line: Line) -> Hashable:
        texts = (self.text[start:end] for start, end in line.cells)
        cells = "".join("9" if _FIGURE.search(text) else "a" if text else " " for text in texts)
        if line.header is not None:
            return line.header, line.kind, cells
        opening = self._opening(line)
        if self._openings[opening] > 1:
            return opening, cells
        if _is_structured(line):
            return cells
        return "prose" if len(line.text.split()) >= _PROSE_WORDS else (opening, cells)

    @cached_property
    def shapes(self) -> list[list[Line]]:
        groups = defaultdict(list)
        for line in self.lines:
            groups[self.shape(line)].append(line)
        return list(groups.values())

    @cached_property
    def layout(self) -> str | None:
        """What documents of this layout have in common; None if there is no list for a recipe to copy."""
        rows = Counter(line.header for line in self.lines if line.header and line.kind == "data")
        for header, count in rows.most_common():
            lists_items = {role_of(label) for label in header} & {"description", "quantity", "unit_price"}
            if count >= _LEAST_ROWS or lists_items:
                return masked("|".join(header))
        alike = Counter(
            (len(line.cells), self._opening(line) if _LABELLED.match(line.text) else "")
            for line in self.lines
            if _is_structured(line)
        )
        shapes = [str(shape) for shape, count in alike.most_common(1) if count >= _LEAST_LINES]
        openings = (opening for opening, count in self._openings.most_common() if count >= _LEAST_ENTRIES)
        return next(iter(shapes or filter(_NUMBERED.fullmatch, openings)), None)

    def render(self, budget: int) -> str:
        """In at most about `budget` characters. Rare shapes and further examples are left out first."""
        if len(self.text) <= min(budget, _SHOWN_WHOLE):
            return "\n".join(map(self.show, self.lines))
        counts = {group[0].index: len(group) for group in self.shapes if len(group) > 2}
        chosen: set[int] = set()
        shown_rows: Counter[Hashable] = Counter()
        for indexes in self._wanted():
            new = {index for index in indexes if 0 <= index < len(self.lines)} - chosen
            # A few rows of each shape show a table, wherever else they turn up.
            rows = {index: self.shape(self.lines[index]) for index in new if self.lines[index].kind == "data"}
            new -= _surplus(rows, shown_rows)
            cost = sum(len(self.show(self.lines[index], cut=True)) + 8 for index in new)
            if cost <= budget:
                chosen, budget = chosen | new, budget - cost
                shown_rows.update(shape for index, shape in rows.items() if index in new)
        shown = []
        for index in sorted(chosen):
            shown += ["…"] if index and index - 1 not in chosen else []
            shown.append(self.show(self.lines[index], counts.get(index, 0), cut=True))
        return "\n".join(shown + ["…"] * (len(self.lines) - 1 not in chosen))

    def _wanted(self) -> Iterable[Iterable[int]]:
        by_size = sorted(self.shapes, key=len, reverse=True)
        structured = [group for group in by_size if _is_structured(group[0])]
        plain = [group for group in by_size if not _is_structured(group[0])]
        yield range(_OPENING_LINES)
        lists = [group[0] for group in structured if len(group) > 2]
        # A sentence with figures may be a record, but a label or a cell is the surer sign of one.
        sentences = [line for line in lists if len(line.cells) == 1 and not _LABELLED.match(line.text)]
        yield from (range(line.index - 2, line.index + 3) for line in lists if line not in sentences)
        yield from self._page_titles()
        yield from (range(line.index - 2, line.index + 3) for line in sentences)
        yield from self._titles()
        yield from self._new_pages()
        yield from ([group[0].index] for group in structured)
        yield range(len(self.lines) - 5, len(self.lines))
        for group in structured:
            if len(group) >= _LEAST_LINES:
                yield [group[len(group) // 2].index, group[-1].index, group[-1].index + 1]
        yield from ([group[0].index] for group in plain if len(group) > 1)
        yield from [[group[0].index] for group in plain if len(group) == 1][:_MOST_SINGLES]

    def _new_pages(self) -> Iterable[Iterable[int]]:
        """A page that opens as none before it begins a section, such as an appendix to look values up in."""
        seen: set[str] = set()
        for page in self.doc.pages:
            first = bisect_left(self.lines, page.start, key=lambda line: line.start)
            for line in self.lines[first : first + 1]:
                if line.header is None and masked(line.text) not in seen:
                    seen.add(masked(line.text))
                    yield range(first, first + _OPENING_LINES)

    def _page_titles(self) -> Iterable[Iterable[int]]:
        """Under a running head, the first short line that no page before has names the section."""
        seen: set[str] = set()
        for page in self.doc.pages:
            first = bisect_left(self.lines, page.start, key=lambda line: line.start)
            head = [line for line in self.lines[first : first + _HEAD_LINES] if line.header is None]
            titles = (
                line for line in head if not _is_structured(line) and len(line.text.split()) < _PROSE_WORDS
            )
            yield [
                line.index
                for line in titles
                if masked(line.text) not in seen and len(seen) < 2 * _MOST_SINGLES
            ][:1]
            seen.update(masked(line.text) for line in head)

    def _titles(self) -> Iterable[Iterable[int]]:
        """What stands above a table tells a current list from a superseded one with the same header."""
        seen: set[str] = set()
        for line in self.lines[1:]:
            if line.header is not None and self.lines[line.index - 1].header != line.header:
                above = self.lines[max(0, line.index - 4) : line.index]
                new = [one for one in above if one.header is None and masked(one.text) not in seen]
                seen.update(masked(one.text) for one in new)
                if new and len(seen) <= _MOST_SINGLES:
                    yield [*(one.index for one in new), line.index, line.index + 1]

    def show(self, line: Line, count: int = 0, *, cut: bool = False) -> str:
        """Each line follows a bracket, so none can pass for the end of the fence."""
        marks = [str(line.index + 1)]
        if line.header is not None:
            marks += [f"T{self._numbers[line.header]}", *([] if line.kind == "data" else [line.kind])]
        marks += [f"×{count}"] if count else []
        longest = _LONGEST_PROSE if cut and len(line.cells) == 1 else _LONGEST_LINE
        text = _RULE.sub(r"\1" * 8, line.text) if cut else line.text
        return f"[{' '.join(marks)}] {text[:longest]}{'…' * (len(text) > longest)}"

    def examples(self, lines: Iterable[Line], most: int) -> list[Line]:
        """The first of each shape."""
        firsts: dict[Hashable, Line] = {}
        for line in lines:
            firsts.setdefault(self.shape(line), line)
        return list(firsts.values())[:most]
