"""The requests of the sets of business documents, each with its files and the rows that are right."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path
from typing import Any

from benchmarks.scoring import Json, holds_name, load_gold, same_number

SETS = ("cases", "statements", "more-invoices", "invoices")
_INVOICE_FIELDS = {
    "Rechnungsnummer": "number",
    "Datum": "date",
    "Verkäufer": "seller",
    "Nettobetrag": "net_total",
    "Gesamtbetrag": "total",
}


@dataclass(frozen=True)
class Not:
    """Any value but this one is right, as a gross amount is wrong where the net one is asked for."""

    value: str


@dataclass(frozen=True)
class Task:
    name: str
    files: tuple[Path, ...]
    request: str
    columns: tuple[str, ...]
    # In any order. None in a row is not scored.
    rows: list[list[Any]] | None = None
    # The last column's sums by currency.
    sums: dict[str, str] = field(default_factory=dict)
    # The input is ambiguous, so that a warning will do.
    warning_is_enough: bool = False
    # One of the third of the documents that nobody looks at while building.
    set_aside: bool = False


def same_row(found: Sequence[Any], expected: Sequence[Any], types: Sequence[str]) -> bool:
    return all(map(_same_value, found, expected, types))


def _same_value(found: Any, expected: Any, kind: str) -> bool:
    if expected is None:
        return True
    if isinstance(expected, Not):
        return not same_number(found, expected.value)
    return same_number(found, str(expected)) if kind == "number" else holds_name(found, str(expected))


def tasks_of(name: str, corpus: Path, cases: Path) -> list[Task]:
    if name == "cases":
        return [_case(path) for path in sorted(cases.glob("*/case.json"))]
    gold, folder = load_gold(corpus / name), corpus / name / "documents"
    aside = set(sorted({entry["path"] for entry in gold})[2::3])
    return [
        Task(
            entry["path"], (folder / entry["path"],), request, columns, rows, set_aside=entry["path"] in aside
        )
        for entry in gold
        for request, columns, rows in _requests(entry)
    ]


def _case(path: Path) -> Task:
    case = json.loads(path.read_text(encoding="utf-8"))
    files = tuple(sorted(set(path.parent.iterdir()) - {path}))
    given = {key: case[key] for key in ("rows", "sums", "warning_is_enough") if key in case}
    return Task(path.parent.name, files, case["request"], tuple(case["columns"].split(",")), **given)


def _requests(entry: Json) -> Iterator[tuple[str, tuple[str, ...], list[list[Any]]]]:
    if "request" in entry:
        yield entry["request"], tuple(entry["columns"].split(",")), entry["rows"]
        return
    if entry["line_items"] is not None:
        rows = [[line["name"], line["quantity"], _net_amount(line)] for line in entry["line_items"]]
        yield "Alle Rechnungspositionen", ("Bezeichnung", "Menge", "Nettobetrag"), rows
    yield "Alle Rechnungen", tuple(_INVOICE_FIELDS), [[entry[key] for key in _INVOICE_FIELDS.values()]]


def _net_amount(line: Json) -> str | Not | None:
    gross, net = line.get("gross_amount"), line.get("net_amount")
    return Not(gross) if net is None and gross and Decimal(gross) else net
