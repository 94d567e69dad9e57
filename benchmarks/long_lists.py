"""Exact records, checks and time on the set of long lists. A record counts if every field is right.

python -m benchmarks.long_lists CORPUS [--growth]
"""

import argparse
import json
import re
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from decimal import Decimal
from pathlib import Path
from typing import Any

import pypdfium2

from benchmarks.scoring import Json, Score, load_gold, read_files
from benchmarks.tasks import Task
from extraction.plan import Column, ColumnType, Plan

NAME = "long-lists"
_KIND = "Record type"
_SPELLINGS = {
    "Lob": "The kind of policy in short: BOP for a businessowners policy.",
    "Policy period": "Its first and last day, with a hyphen between them.",
    "Premium basis": "The name of the coverage.",
}


def requests(corpus: Path, *, stated: bool = False) -> Iterator[tuple[Task, Plan]]:
    """The columns are the gold's field names, typed by its values and without descriptions.

    With `stated`, a request also says which conventions the gold follows.
    """
    for index, entry in enumerate(sorted(load_gold(corpus / NAME), key=lambda entry: entry["path"])):
        gold = json.loads((corpus / NAME / entry["records"]).read_text(encoding="utf-8"))
        records = [dict(_fields(record)) for record in gold]
        names = tuple(dict.fromkeys(name for record in records for name in record))
        columns = [Column(name=name, type=_type([one.get(name) for one in records])) for name in names]
        rows = [[_as_value(one.get(column.name), column.type) for column in columns] for one in records]
        files = (corpus / NAME / "documents" / entry["path"],)
        task = Task(entry["path"], files, entry["request"], names, rows, set_aside=index % 3 == 2)
        plan = Plan(unit="record", record=entry["request"].removeprefix("All "), columns=columns)
        yield task, _with_conventions(plan, records) if stated else plan


def _with_conventions(plan: Plan, records: list[Json]) -> Plan:
    """Which lines count, the kinds of record with their fields, and spellings that no page shows."""
    plan = plan.model_copy(deep=True)
    if {"Schedule", "Jurisdiction"} <= records[0].keys():
        plan.record += (
            ", and each row that is labelled Return Totals, with that whole label as its schedule and no "
            "jurisdiction"
        )
    if "Field" in records[0]:
        plan.record += ". Of the first page only the account number counts"
    if _KIND in records[0]:
        kinds = sorted({record[_KIND] for record in records})
        plan.record += (
            ". Forms and endorsements count only if they belong to a scheduled item, so general forms and "
            "notices do not. A location counts once"
        )
        for column in plan.columns:
            having = sorted({record[_KIND] for record in records if column.name in record})
            column.choices = kinds if column.name == _KIND else []
            column.description = f"Only for {', '.join(having)}." if having != kinds else ""
            column.description = f"{_SPELLINGS.get(column.name, '')} {column.description}".strip()
    return plan


def _fields(record: Json, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _fields(value, f"{prefix}{key} ")
        else:
            yield (prefix + key).replace("_", " ").capitalize(), value


def _type(values: list[Any]) -> ColumnType:
    given = [value for value in values if value not in (None, "", [])]
    if given and all(type(value) in (int, float) for value in given):
        return "number"
    return "date" if given and all(re.fullmatch(r"\d\d/\d\d/\d{4}", str(one)) for one in given) else "text"


def _as_value(value: Any, kind: ColumnType) -> Any:
    return datetime.strptime(value, "%m/%d/%Y").date().isoformat() if value and kind == "date" else value


def _comparable(value: Any, kind: str) -> Any:
    if value in (None, "", []):
        return None
    if kind == "number":
        # Some sums in the gold carry the noise of floating point.
        return round(Decimal(str(value)), 6)
    return "".join(("; ".join(map(str, value)) if isinstance(value, list) else str(value)).lower().split())


def score(task: Task, table: Json) -> Score:
    types = [column["type"] for column in table["columns"]]
    found = [[row["cells"][name]["value"] for name in task.columns] for row in table["rows"]]
    ours, gold = (
        Counter(tuple(map(_comparable, row, types)) for row in rows) for rows in (found, task.rows or [])
    )
    return Score((ours & gold).total(), ours.total(), gold.total())


def _repeated(task: Task, times: int, folder: Path) -> Task:
    longer, path = pypdfium2.PdfDocument.new(), folder / f"{times} times {task.name}"
    for _ in range(times):
        longer.import_pages(pypdfium2.PdfDocument(task.files[0]))
    longer.save(path)
    return replace(task, name=path.name, files=(path,), rows=list(task.rows or []) * times)


def _measure(task: Task, plan: Plan) -> None:
    started, used = time.perf_counter(), time.process_time()
    table = read_files({task.name: task.files[0]}, plan)
    seconds = f"{time.perf_counter() - started:.1f} s, {time.process_time() - used:.1f} CPU s"
    (document,) = table["documents"]
    print(f"{task.name}: {score(task, table)}; {document['check']}; {seconds}", flush=True)
    for note in document.get("notes", [])[:5]:
        print(f"    {note[:200]}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="the folder that holds the corpus's sets")
    parser.add_argument(
        "--growth", action="store_true", help="only the longest list, once and ten times over"
    )
    options = parser.parse_args()
    work = list(requests(options.corpus))
    with tempfile.TemporaryDirectory() as scratch:
        if options.growth:
            task, plan = max(work, key=lambda pair: len(pair[0].rows or []))
            work = [(task, plan), (_repeated(task, 10, Path(scratch)), plan)]
        for task, plan in work:
            _measure(task, plan)


if __name__ == "__main__":
    main()
