"""The places that a person can choose as a column's source, and the cells that such a choice gives."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from extraction.checks.printed import Printed
from extraction.document.lines import Line, digest, layout_key
from extraction.plan import Column, SourceChoice
from extraction.recipes.executor import run_recipe
from extraction.recipes.headings import headings_above
from extraction.recipes.recipe import Lines, Origin, Recipe, RecipeField, RecordKind
from extraction.records import Cell, Provenance

_LABEL = re.compile(r"(?:^|[,;] )[-*• ]*([^\W\d_][^:\t,;|*\d]{0,30}?)\**:")
_MOST_DETAIL_LINES = 20


class Option(NamedTuple):
    # The same in all documents of a layout. It holds none of their words, as it outlives them.
    key: str
    provenance: Provenance
    origins: tuple[Origin, ...]


def options_for(printed: Printed, records: Sequence[Line]) -> Iterator[Option]:
    """`records` are the lines of one layout's records, in order."""
    source, lines, first = printed.source, printed.all_lines, records[0]
    for index in range(len(first.cells)):
        own, label = Origin(cell=index + 1), first.header_of(index) or ""
        yield Option(f"cell-{index + 1}", Provenance(kind="column", label=label, cell=index + 1), (own,))
        if any(start == end for line in records for start, end in line.cells[index : index + 1]):
            provenance = Provenance(kind="filled", label=label, cell=index + 1)
            yield Option(
                f"filled-{index + 1}", provenance, (own, Origin(where="filled_above", cell=index + 1))
            )
    for shape, heading in headings_above(source, lines, records).items():
        provenance = Provenance(kind="heading", label=heading.place.label)
        yield Option(f"heading-{digest([shape])}", provenance, (heading.origin(),))
        if (value := heading.origin(without_words=True)) != heading.origin():
            yield Option(
                f"after-{digest([shape])}", Provenance(kind="heading", label=heading.words), (value,)
            )
    for label in dict.fromkeys(_detail_labels(printed, records)):
        origin = Origin(where="details", label=label)
        yield Option(f"label-{digest([label])}", Provenance(kind="details", label=label), (origin,))


def _detail_labels(printed: Printed, records: Sequence[Line]) -> Iterator[str]:
    stops = [*(line.index for line in records[1:]), len(printed.all_lines)]
    for record, stop in zip(records, stops, strict=True):
        for line in printed.all_lines[record.index : min(stop, record.index + _MOST_DETAIL_LINES)]:
            if line.kind in ("header", "total"):
                break
            for start, end in line.cells:
                yield from (label.strip() for label in _LABEL.findall(printed.text[start:end][:300]))


def layouts_of(printed: Printed, starts: Sequence[int]) -> dict[str, list[Line]]:
    """The lines on which records begin, by layout. One place cannot serve two records on one line."""
    counts = Counter(printed.line_at(start).index for start in starts)
    layouts = defaultdict(list)
    for line in (printed.all_lines[index] for index in sorted(counts) if counts[index] == 1):
        layouts[layout_key(line)].append(line)
    return layouts


def cells_from(
    printed: Printed, records: Sequence[Line], column: Column, origins: tuple[Origin, ...]
) -> dict[int, Cell]:
    """By the start of each record's line."""
    field = RecipeField(name="value", type=column.type, origins=origins)
    kind = RecordKind(lines=Lines(at=tuple(line.index for line in records)), fields=(field,))
    found = run_recipe(Recipe(kinds=(kind,)), printed.source, printed.all_lines)
    return {line.start: Cell() for line in records} | {one.start: one.cells["value"] for one in found}


def chosen_cells(
    printed: Printed, choices: Sequence[SourceChoice], column: Column, starts: Sequence[int]
) -> dict[int, Cell]:
    """By the record's index, where a choice applies. A document that lacks the place gives empty cells."""
    keys = {
        choice.layout: choice.source for choice in choices if choice.column.lower() == column.name.lower()
    }
    if not keys:
        return {}
    cells: dict[int, Cell] = {}
    for layout, records in layouts_of(printed, starts).items():
        if layout in keys:
            # A document without gaps in a column offers nothing to fill down.
            options = {option.key: option.origins for option in options_for(printed, records)}
            origins = options.get(keys[layout]) or options.get(keys[layout].replace("filled-", "cell-"), ())
            cells |= cells_from(printed, records, column, origins)
    lines = (printed.line_at(start).start for start in starts)
    return {index: cells[start] for index, start in enumerate(lines) if start in cells}
