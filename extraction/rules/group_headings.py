"""Finds a requested column in the headings above a list's groups, also where a group goes on over pages."""

from collections.abc import Sequence
from functools import cached_property

from extraction.document.cells import Source
from extraction.document.lines import Line
from extraction.recipes.headings import Heading, headings_above, lines_above
from extraction.recipes.patterns import captured
from extraction.recipes.recipe import Origin
from extraction.roles import role_of
from extraction.rules.header_match import SAME_MEANING, SAME_WORDS, likeness
from extraction.rules.label_blocks import VALUE, label_pattern
from extraction.rules.layouts import Layout, PrintedColumn, at_lines
from extraction.vocabulary import keys_of
from parsing.values.totals import mentions_total

_SAMPLE = 20
_NEAREST, _LONGEST = 3, 120
Header = tuple[str, ...] | None


class GroupHeadings:
    """Those of all tables with one header are taken together, as each page may be a table of its own."""

    def __init__(self, source: Source, lines: Sequence[Line]) -> None:
        self.source, self.lines = source, lines
        self._headings: dict[Header, list[Heading]] = {}
        self._likeliest: dict[Header, PrintedColumn | None] = {}
        self._origins: dict[tuple[int, bool], Origin] = {}
        self._labelled: dict[tuple[Header, str, int], Origin | None] = {}
        self._in_totals: dict[tuple[Header, str], Origin | None] = {}
        self._nearest: dict[Header, list[tuple[int, Line, str]]] = {}
        self._filled: dict[Header, Origin | None] = {}

    @cached_property
    def rows(self) -> dict[Header, list[Line]]:
        rows: dict[Header, list[Line]] = {}
        for line in self.lines:
            if line.kind == "data" and line.header is not None:
                rows.setdefault(line.header, []).append(line)
        return rows

    @cached_property
    def _totals(self) -> str:
        named = (line for line in self.lines if line.kind != "header" and mentions_total(line.text[:80]))
        return "\n".join(f" {' '.join(keys_of(line.text))} " for line in named)

    def _of(self, layout: Layout) -> list[Heading]:
        if (header := layout.lines[0].header) not in self.rows:
            return []
        if header not in self._headings:
            found = headings_above(self.source, self.lines, self.rows[header]).values()
            self._headings[header] = [
                one for one in found if "page" not in map(role_of, keys_of(one.texts[0]))
            ]
        return self._headings[header]

    def _origin(self, heading: Heading, *, without_words: bool) -> Origin:
        if (key := (id(heading), without_words)) not in self._origins:
            self._origins[key] = heading.origin(without_words=without_words)
        return self._origins[key]

    def _above_groups(self, header: Header) -> list[tuple[int, Line, str]]:
        """The lines right above each run of rows, with their distance and the text of their first cell."""
        if header not in self._nearest:
            rows = self.rows.get(header, [])
            own = {row.index for row in rows}
            self._nearest[header] = [
                (distance, line, line.text.strip("|#* ").split(" |")[0].split("\t")[0])
                for row in rows
                if row.index - 1 not in own
                for distance, line in enumerate(lines_above(self.source, self.lines, row)[:_NEAREST])
                if len(line.text) <= _LONGEST or line.kind == "section"
            ]
        return self._nearest[header]

    def labelled(self, layout: Layout, name: str, least: int = 2) -> Origin | None:
        """Headings that open with the column's name and differ, as "Site: North" and "Site Harbour" do."""
        if (key := (layout.lines[0].header, name, least)) not in self._labelled:
            self._labelled[key] = self._opening_with(self._above_groups(key[0]), name, least)
        return self._labelled[key]

    def _opening_with(self, above: list[tuple[int, Line, str]], name: str, least: int) -> Origin | None:
        found: dict[tuple[str, str], dict[Line, str]] = {}
        for distance, line, text in above:
            label, colon, rest = text.partition(":")
            if not colon:
                words, count = text.split(), len(name.split())
                label, rest = " ".join(words[:count]), " ".join(words[count:])
            fits = likeness(name, label) >= (SAME_MEANING if colon else SAME_WORDS)
            if fits and (colon or not distance) and (value := captured(VALUE, rest)) and rest:
                found.setdefault((label, colon), {})[line] = rest[slice(*value)]
        (label, colon), values = max(found.items(), key=lambda one: len(one[1]), default=(("", ""), {}))
        if len(set(values.values())) < least:
            return None
        # A heading may also stand at the foot of a page, or over a table that is no part of the list.
        opening = label + (colon or " ")
        others = (
            line
            for line in self.lines
            if (line.kind == "section" or (line.kind == "text" and colon))
            and line.text.lstrip("|#* ").startswith(opening)
        )
        return Origin(where="above", lines=at_lines([*values, *others]), label=label.strip(), part=VALUE)

    def in_totals(self, layout: Layout, name: str) -> Origin | None:
        """A group that only its closing total names, as "Total site North" does."""
        if (key := (layout.lines[0].header, name)) not in self._in_totals:
            part = rf"(?i)^[^\pN]*?\pL:? {label_pattern(name)}:? ([^|\s][^|]*?):? \|"
            totals = [
                line
                for line in self.lines
                if line.header == key[0] and self._is_total(line) and captured(part, line.text)
            ]
            origin = Origin(where="below", lines=at_lines(totals), part=part) if totals else None
            self._in_totals[key] = origin
        return self._in_totals[key]

    def _is_total(self, line: Line) -> bool:
        """The table finder takes a total with a long name for a record, but that fills all of its cells."""
        has_gaps = line.kind == "data" and any(start == end for start, end in line.cells)
        return line.kind == "total" or (has_gaps and mentions_total(line.text[:80]))

    def printed_once(self, layout: Layout) -> Origin | None:
        """The value above in the first column, if the list opens with one and often leaves it out."""
        if (header := layout.lines[0].header) not in self._filled:
            rows = self.rows.get(header, [])
            filled = [row for row in rows if any(map(str.isalnum, self.source.text[slice(*row.cells[0])]))]
            is_sparse = filled and filled[0] is rows[0] and 3 * len(filled) <= 2 * len(rows)
            self._filled[header] = (
                Origin(where="above", lines=at_lines(filled), cell=1) if is_sparse else None
            )
        return self._filled[header]

    def named(self, layout: Layout, name: str) -> Origin | None:
        """As "Vehicle 118" gives the vehicle."""
        named = (one for one in self._of(layout) if likeness(name, one.words) >= SAME_MEANING)
        return self._origin(heading, without_words=True) if (heading := next(named, None)) else None

    def likeliest(self, layout: Layout) -> PrintedColumn | None:
        """A heading that changes, and that the groups' totals repeat or that stands right over their rows."""
        header = layout.lines[0].header
        if header not in self._likeliest:
            self._likeliest[header] = self._choose(
                [one for one in self._of(layout) if len(set(one.texts)) > 1]
            )
        return self._likeliest[header]

    def _choose(self, changing: list[Heading]) -> PrintedColumn | None:
        totalled = (
            one
            for one in changing
            if 2 * sum(f" {' '.join(keys_of(text))} " in self._totals for text in one.texts[:_SAMPLE])
            > len(one.texts[:_SAMPLE])
        )
        within = (one for one in changing if all(line.kind == "section" for line in one.lines))
        # A title that comes again, such as "Continuation", tells no groups apart.
        titles = (one for one in changing if not one.words and len(set(one.texts)) == len(one.texts))
        heading = next(totalled, None) or next(within, None) or next(titles, None)
        if heading is None:
            return None
        # One word before a number is its label, and several are a name.
        origin = self._origin(heading, without_words=len(heading.words.split()) == 1)
        spans = [(line.start, line.end) for line in heading.lines[:_SAMPLE]]
        return PrintedColumn(self.source, heading.words, origin, spans)
