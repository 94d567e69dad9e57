"""Copies the tables that a query names into its own folder, and writes the SELECT behind each."""

import shutil
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from django.core.files.storage import default_storage
from django.utils.translation import gettext as _

from knowledge.datasets.cells import as_line, canonical, places_of
from knowledge.datasets.sql.quotes import literal, quoted
from knowledge.sql_tables import Column, Part, Table, distinct_names, joined_columns

Layout = tuple[Column, ...]


class Stage:
    """The query sees copies only, so nothing that it does reaches a stored file."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.documents: set[int] = set()
        self.notes: list[str] = []
        self._files = 0

    def select_for(self, name: str, table: Table) -> str:
        self.documents.update(table.documents)
        self.notes += [f"{name}: {note}" for note in table.notes]
        if not table.sql:
            return self._stored(name, table)
        inputs = [f"{quoted(key)} AS ({self.select_for(key, value)})" for key, value in table.inputs.items()]
        return f"{'WITH ' if inputs else ''}{', '.join(inputs)} SELECT * FROM query({literal(table.sql)})"

    def _stored(self, name: str, table: Table) -> str:
        sources: list[tuple[Layout, str]] = []
        # Parts of one layout share a file, so that thousands of them cost DuckDB no more than one.
        gathered: dict[Layout, Path] = defaultdict(self._new_path)
        places: dict[Layout, list[int]] = {}
        unfit: Counter[str] = Counter()
        own = _layout(table.columns)
        for part in table.parts():
            if part.document_id is not None:
                self.documents.add(part.document_id)
            layout = own if part.columns is None else _layout(part.columns)
            if part.file:
                sources.append((layout, self._copied(part)))
                continue
            seen = places.setdefault(layout, [column.places for column in layout])
            with gathered[layout].open("a", encoding="utf-8") as file:
                file.write(part.lines)
                file.writelines(as_line(list(_texts(row, layout, seen, unfit))) for row in part.rows)
        for layout, path in gathered.items():
            grown = tuple(replace(c, places=p) for c, p in zip(layout, places[layout], strict=True))
            picks = ", ".join(f"cells[{at + 1}] AS c{at}" for at in range(len(layout)))
            options = "format = 'newline_delimited', records = false, columns = {cells: 'VARCHAR[]'}"
            sources.append((grown, f"(SELECT {picks} FROM read_json({literal(str(path))}, {options}))"))
        for column, count in unfit.items():
            note = _("Values in “%(column)s” that do not fit its type, and count as NULL: %(count)s.")
            self.notes.append(f"{name}: " + note % {"column": column, "count": count})
        columns = joined_columns([own, *(layout for layout, _source in sources)])
        selects = [f"SELECT {_picks(columns, layout)} FROM {source}" for layout, source in sources]
        return " UNION ALL ".join(selects) or f"SELECT {_picks(columns, ())} WHERE false"

    def _new_path(self) -> Path:
        self._files += 1
        return self.folder / str(self._files)

    def _copied(self, part: Part) -> str:
        path = self._new_path()
        with default_storage.open(part.file, "rb") as source, path.open("wb") as copy:
            shutil.copyfileobj(source, copy, 2**20)
        return f"read_parquet({literal(str(path))}, hive_partitioning = false)"


def _layout(columns: Sequence[Column]) -> Layout:
    names = distinct_names(column.name for column in columns)
    return tuple(replace(column, name=name) for column, name in zip(columns, names, strict=True))


def _texts(row: Sequence[Any], layout: Layout, places: list[int], unfit: Counter[str]) -> Iterator[Any]:
    for at, (column, value) in enumerate(zip(layout, row, strict=True)):
        try:
            text = canonical(value, column.type)
        except ValueError:
            unfit[column.name] += 1
            text = None
        if column.type == "number":
            places[at] = max(places[at], places_of(text))
        yield text


def _picks(columns: Sequence[Column], layout: Layout) -> str:
    present = {column.name.lower(): f"c{at}" for at, column in enumerate(layout)}
    return ", ".join(
        f"CAST({present.get(column.name.lower(), 'NULL')} AS {column.sql_type}) AS {quoted(column.name)}"
        for column in columns
    )
