"""What rules have found out about some lines of a document, and the recipe that follows from it."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from extraction.document.cells import Source
from extraction.document.lines import Line
from extraction.document.periods import SHORT_DATE
from extraction.plan import ColumnType
from extraction.recipes.patterns import captured
from extraction.recipes.recipe import Lines, Origin, Recipe, RecipeField, RecordKind
from extraction.roles import DATES, NUMBERS
from parsing.values.dates import parse_date
from parsing.values.numbers import FoundNumber

Origins = tuple[Origin, ...]
# Fields that nobody asked for have names that no column can have.
UNASKED = "\n"
GROUP = f"{UNASKED}group"


@dataclass(eq=False)
class PrintedColumn:
    """Values that each record prints at the same place, with a sample of them."""

    source: Source
    header: str
    origin: Origin
    spans: list[tuple[int, int]]

    @cached_property
    def texts(self) -> list[str]:
        return [self.source.text[start:end] for start, end in self.spans]

    @cached_property
    def filled(self) -> list[str]:
        return [text for text in self.texts if re.search(r"\w", text)]

    @cached_property
    def numbers(self) -> list[FoundNumber | None]:
        return [self.source.number(start, end) if start < end else None for start, end in self.spans]

    @cached_property
    def found(self) -> list[FoundNumber]:
        return [number for number in self.numbers if number]

    @cached_property
    def letters(self) -> int:
        return sum(map(str.isalpha, "".join(self.texts)))

    @property
    def has_numbers(self) -> bool:
        return bool(self.found) and len(self.found) * 2 >= len(self.filled)

    @property
    def is_numeric(self) -> bool:
        return self.letters <= 9 * len(self.filled) and self.has_numbers

    @property
    def is_money(self) -> bool:
        """Two decimals make no money of "12.50 kW"."""
        money = (
            bool(number.currency)
            or (number.places >= 2 and not number.percent and not re.search("[a-z]", text))
            for number, text in zip(self.numbers, self.texts, strict=True)
            if number
        )
        return sum(money) * 2 > len(self.found)

    def parts(self) -> list["PrintedColumn"]:
        """The fields of a column such as "Make / Model", if its cells are parted as its header is."""
        for mark in "/,;":
            labels = [label.strip() for label in self.header.split(mark)]
            gap = " / " if mark == "/" else f"{mark} "
            parted = sum(text.count(gap) == len(labels) - 1 for text in self.filled)
            if len(labels) > 1 and all(labels) and parted * 2 > len(self.filled):
                patterns = (rf"^(?:.*?{gap}){{{at}}}(.*?)" for at in range(len(labels)))
                ends = [f"(?:{gap}|$)"] * (len(labels) - 1) + ["$"]
                return [
                    self._part(label, pattern + end)
                    for label, pattern, end in zip(labels, patterns, ends, strict=True)
                ]
        return []

    def _part(self, header: str, pattern: str) -> "PrintedColumn":
        found = (
            (start, captured(pattern, self.source.text[start:end]) or (0, 0)) for start, end in self.spans
        )
        spans = [(start + first, start + last) for start, (first, last) in found]
        return PrintedColumn(self.source, header, self.origin.model_copy(update={"part": pattern}), spans)

    @cached_property
    def is_dated(self) -> bool:
        """ "10.05" alone is an amount; a day without a year has a second point, a slash or a month's name."""
        dates = [
            text
            for text in self.filled
            if (len(text) < 32 and parse_date(text, self.source.convention))
            or (
                (short := SHORT_DATE.match(text))
                and len(text) < 16
                and not re.fullmatch(r"\d+\.\d+", short[0])
            )
        ]
        return len(dates) * 2 > len(self.filled)


@dataclass(eq=False)
class Layout:
    """Lines that are records of one kind."""

    lines: list[Line]
    roles: dict[str, Origins] = field(default_factory=dict)
    columns: list[PrintedColumn] = field(default_factory=list)
    # The words above them that may say what they list.
    title: str = ""
    # The heading of the group in which a record stands.
    group: Origin | None = None
    # Roles that nothing but their position speaks for.
    guessed: frozenset[str] = frozenset()
    # For a statement's entries: where the "party" and the "purpose" stand, whatever their headers.
    entry_texts: dict[str, Origins] = field(default_factory=dict)

    @cached_property
    def with_parts(self) -> list[PrintedColumn]:
        return [*self.columns, *(part for column in self.columns for part in column.parts())]


def type_of_role(role: str) -> ColumnType:
    return "number" if role in NUMBERS else "date" if role in DATES else "text"


def at_lines(lines: Iterable[Line]) -> Lines:
    return Lines(at=tuple(sorted({line.index for line in lines})))


def write_recipe(layouts: Sequence[Layout], asked: Callable[[Layout], Sequence[RecipeField]]) -> Recipe:
    """Layouts with the same fields are one kind, so that a value is filled down over a page break."""
    kinds: dict[tuple[RecipeField, ...], list[Line]] = {}
    for layout in layouts:
        fields = list(asked(layout))
        for role, origins in layout.roles.items():
            own = RecipeField(name=UNASKED + role, type=type_of_role(role), role=role, origins=origins)
            # A requested column that is read in the same way takes the role, so that it is read once.
            twin = next((f for f in fields if (f.role, f.type, f.origins) == ("", own.type, origins)), None)
            if twin:
                fields[fields.index(twin)] = twin.model_copy(update={"role": role})
            else:
                fields.append(own)
        if layout.group:
            fields.append(RecipeField(name=GROUP, origins=(layout.group,)))
        kinds.setdefault(tuple(fields), []).extend(layout.lines)
    return Recipe(kinds=tuple(RecordKind(lines=at_lines(lines), fields=key) for key, lines in kinds.items()))
