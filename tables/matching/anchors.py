"""Finds the rows of people's decisions among a side's present lines."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from decimal import Decimal
from itertools import count
from typing import Any

from extraction.plan import Column
from tables.matching.models import DecidedRow
from tables.matching.sides import Line
from tables.results.table import Typed

# The name under which a row that stands for a whole document keeps which part of its file it is.
_PART = ""
_serials = count()


def _text(value: Typed) -> str | None:
    return f"{value.normalize():f}" if isinstance(value, Decimal) else None if value is None else str(value)


class Anchors:
    def __init__(self, columns: Sequence[Column], lines: Iterable[Line], *, whole_documents: bool) -> None:
        self._columns, self._whole, self.serial = columns, whole_documents, next(_serials)
        self._places = {(c.read_as or c.name): at for at, c in enumerate(columns) if not c.formula}
        self._lines: dict[int, list[Line]] = defaultdict(list)
        self.by_key = {line.key: line for line in lines}
        for line in self.by_key.values():
            self._lines[line.document_id].append(line)
        self._indexes: dict[tuple[int, tuple[str, ...]], dict[tuple[Any, ...], list[Line]]] = {}

    def has_lines_of(self, other: "Anchors") -> bool:
        own, others = ((each._columns, each._whole, list(each.by_key.values())) for each in (self, other))
        return own == others

    def _values(self, line: Line, names: Sequence[str]) -> tuple[Any, ...]:
        return tuple(line.part if name == _PART else _text(line.read[self._places[name]]) for name in names)

    def _alike(self, document_id: int, values: dict[str, Any]) -> list[Line]:
        """By the columns that the table still has."""
        names = tuple(sorted(name for name in values if name == _PART or name in self._places))
        if (document_id, names) not in self._indexes:
            index = defaultdict(list)
            for line in self._lines.get(document_id, ()) if names else ():
                index[self._values(line, names)].append(line)
            # Only once it is complete, since requests share it.
            self._indexes[document_id, names] = index
        return self._indexes[document_id, names].get(tuple(values[name] for name in names), [])

    def anchor(self, line: Line) -> DecidedRow:
        names = [_PART] if self._whole else list(self._places)
        values = dict(zip(names, self._values(line, names), strict=True))
        twin = [each.key for each in self._alike(line.document_id, values)].index(line.key)
        return DecidedRow(document_id=line.document_id, values=values, twin=twin)

    def find(self, row: DecidedRow) -> Line | None:
        alike = self._alike(row.document_id, row.values)
        return alike[row.twin] if row.twin < len(alike) else None
