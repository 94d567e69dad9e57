"""Types the tables printed in one document by the rules of datasets. It runs in a child process."""

import json
from typing import Any

import duckdb

from knowledge.datasets.cells import for_json
from knowledge.datasets.loader.column_types import decide
from knowledge.datasets.loader.columns import RawColumn
from knowledge.datasets.sql.engine import SEALED
from knowledge.sql_tables import distinct_names
from parsing.document import Row, Table
from parsing.values.convention import Convention
from parsing.values.text_search import fold
from parsing.values.units import currency_of_cell

Rows = list[list[Any]]


def typed_tables(tables: list[Table], convention: Convention) -> tuple[list[dict[str, Any]], list[Rows]]:
    """An outline of each layout, and its rows. A row ends with its page."""
    by_layout: dict[str, list[Table]] = {}
    for table in tables:
        by_layout.setdefault(
            "|".join("".join(fold(label).split()).strip(".:") for label in _header(table)), []
        ).append(table)
    with duckdb.connect(config=SEALED | {"threads": 1}) as db:
        typed = [_typed(db, key, same, convention) for key, same in by_layout.items()]
    return [outline for outline, _rows in typed], [rows for _outline, rows in typed]


def _header(table: Table) -> list[str]:
    width = max(len(table.header), *(len(row.cells) for row in table.data_rows))
    return [" ".join(label.split()) for label in table.header] + [""] * (width - len(table.header))


def _row_currencies(header: list[str], rows: list[Row], convention: Convention) -> dict[str, Any] | None:
    """Which column names each row's currency, and what its texts mean."""
    for at, label in enumerate(header):
        texts = {cell.text.strip() for row in rows for cell in row.cells[at : at + 1]}
        codes = {text: code for text in texts if (code := currency_of_cell(text, label, convention.currency))}
        if codes:
            return {"column": at, "codes": codes}
    return None


def _typed(
    db: duckdb.DuckDBPyConnection, key: str, tables: list[Table], convention: Convention
) -> tuple[dict[str, Any], Rows]:
    header, printed = _header(tables[0]), [row for table in tables for row in table.data_rows]
    picks = ", ".join(f"trim(coalesce(cells[{at + 1}], '')) AS c{at}" for at in range(len(header)))
    source = """(SELECT unnest(from_json(?, '[["VARCHAR"]]')) AS cells)"""
    texts = json.dumps([[cell.text for cell in row.cells] for row in printed])
    db.execute(f"CREATE OR REPLACE TABLE raw AS SELECT {picks} FROM {source}", [texts])
    columns = [RawColumn(db, at, name, marked=False) for at, name in enumerate(distinct_names(header))]
    readings = decide(columns, {})
    # Unlike a spreadsheet, a document has text around its table that shows how it writes numbers and dates.
    usual = {
        "ambiguous_number": "number_comma" if convention.decimal == "," else "number_point",
        "ambiguous_date": "date_day_first" if convention.day_first else "date_month_first",
    }
    doubts = [note for reading in readings for note in reading.notes]
    if chosen := {note["column"]: usual[note["code"]] for note in doubts if note["code"] in usual}:
        readings = decide(columns, chosen)
    values = db.execute(f"SELECT {', '.join(reading.value for reading in readings)} FROM raw").fetchall()
    notes = [note for reading in readings for note in reading.notes]
    units = sorted({note["example"] for note in notes if note["code"] == "unit"} - {"%"})
    outline = {
        "key": key,
        "labelled": any(header),
        "columns": [
            [column.name, reading.type if column.sample else None, reading.places]
            for column, reading in zip(columns, readings, strict=True)
        ],
        "rows": len(printed),
        "sure": all(table.sure for table in tables),
        "currency": convention.currency
        if units in ([], ["USD"]) and convention.currency
        else "/".join(units) or None,
        "row_currencies": _row_currencies(header, printed, convention),
        "notes": [note for note in notes if note["code"] in ("mixed", "mixed_units", "unfit")],
    }
    return outline, [[*for_json(cells), row.page] for cells, row in zip(values, printed, strict=True)]
