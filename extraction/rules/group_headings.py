"""Finds a requested column in the headings above a list's groups, also where a group goes on over pages."""

from collections.abc import Sequence
from functools import cached_property

from extraction.document.cells import Source
from extraction.document.lines import Line
from extraction.recipes.headings import Heading, headings_above
from extraction.recipes.recipe import Origin
from extraction.roles import role_of
from extraction.rules.header_match import SAME_MEANING, likeness
from extraction.rules.layouts import Layout, PrintedColumn
from extraction.vocabulary import keys_of
from parsing.values.totals import mentions_total

_SAMPLE = 20


class GroupHeadings:
    """Those of all tables with one header are taken together, as each page may be a table of its own."""

    def __init__(self, source: Source, lines: Sequence[Line]) -> None:
        self.source, self.lines = source, lines
        self._headings: dict[tuple[str, ...], list[Heading]] = {}
        self._likeliest: dict[tuple[str, ...] | None, PrintedColumn | None] = {}
        self._origins: dict[tuple[int, bool], Origin] = {}

    @cached_property
    def _rows(self) -> dict[tuple[str, ...], list[Line]]:
        rows: dict[tuple[str, ...], list[Line]] = {}
        for line in self.lines:
            if line.kind == "data" and line.header is not None:
                rows.setdefault(line.header, []).append(line)
        return rows

    @cached_property
    def _totals(self) -> str:
        named = (line for line in self.lines if line.kind != "header" and mentions_total(line.text[:80]))
        return "\n".join(f" {' '.join(keys_of(line.text))} " for line in named)

    def _of(self, layout: Layout) -> list[Heading]:
        if (header := layout.lines[0].header) not in self._rows:
            return []
        if header not in self._headings:
            found = headings_above(self.source, self.lines, self._rows[header]).values()
            self._headings[header] = [
                one for one in found if "page" not in map(role_of, keys_of(one.texts[0]))
            ]
        return self._headings[header]

    def _origin(self, heading: Heading, *, without_words: bool) -> Origin:
        if (key := (id(heading), without_words)) not in self._origins:
            self._origins[key] = heading.origin(without_words=without_words)
        return self._origins[key]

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
