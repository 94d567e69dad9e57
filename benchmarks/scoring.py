"""Scores a result table against a corpus's gold. The table is the JSON that `auslese extract` prints."""

import argparse
import json
import os
import subprocess
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from functools import cache, partial
from pathlib import Path
from typing import Any

from django.conf import settings

from extraction.checks.verdict import verdict_of
from extraction.llm import reader as with_model
from extraction.plan import Plan
from extraction.planning.rule_planner import plan_request
from extraction.records import Reading
from extraction.rules.part_readings import Read, read_in_parts
from extraction.rules.reader import read_document
from parsing.document import ParsedDocument
from parsing.errors import Unreadable
from parsing.formats.registry import read_file
from parsing.values.text_search import words_of
from providers.client import Client
from providers.connection import environment_connection
from providers.types import ModelError
from tables.results.as_json import as_json
from tables.results.table import DocumentOutcome, ResultTable

Json = dict[str, Any]


@dataclass
class Score:
    right: int = 0
    found: int = 0
    expected: int = 0

    def __add__(self, other: "Score") -> "Score":
        return Score(self.right + other.right, self.found + other.found, self.expected + other.expected)

    @property
    def perfect(self) -> bool:
        return self.right == self.found == self.expected

    def __str__(self) -> str:
        precision, recall = self.right / max(1, self.found), self.right / max(1, self.expected)
        f1 = 2 * self.right / max(1, self.found + self.expected)
        return (
            f"F1 {f1:.3f}, precision {precision:.3f}, recall {recall:.3f} "
            f"({self.right} right of {self.found} found and {self.expected} expected)"
        )


def arguments(description: str | None, *, through_command: bool = True) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("corpus", type=Path, help="the folder that holds the corpus's sets")
    if through_command:
        parser.add_argument(
            "--command", action="store_true", help="run `auslese extract`, not only its reader"
        )
    return parser.parse_args()


def load_gold(folder: Path) -> list[Json]:
    """A set's gold, with paths relative to its `documents`."""
    entries = map(json.loads, (folder / "gold.jsonl").read_text(encoding="utf-8").splitlines())
    return [entry | {"path": entry["path"].removeprefix("documents/")} for entry in entries]


@cache
def parsed(path: Path) -> ParsedDocument:
    """The reader gets a neutral name, as paths show sellers and years."""
    return read_file(str(path), f"document{path.suffix}")


def extract(folder: Path, request: str, columns: Sequence[str] = (), *, command: bool = False) -> Json:
    """The table for a request."""
    if command:
        line = [sys.executable, "-c", "from ops.cli import main; main()", "extract", str(folder), request]
        line += ["--format", "json", *(["--columns", ",".join(columns)] if columns else [])]
        return dict(json.loads(subprocess.run(line, check=True, stdout=subprocess.PIPE).stdout))
    paths = sorted(path for path in folder.rglob("*") if path.is_file())
    return read_files(
        {path.relative_to(folder).as_posix(): path for path in paths}, plan_of(request, columns)
    )


def plan_of(request: str, columns: Sequence[str] = ()) -> Plan:
    # The planner words its refusals through Django.
    if not settings.configured and "DJANGO_SETTINGS_MODULE" not in os.environ:
        settings.configure(USE_I18N=False)
    plan = plan_request(request, columns=list(columns) or None)
    if plan is None:
        raise SystemExit(f"The planner found no records in the request: {request}")
    return plan


@cache
def _reader() -> Callable[[ParsedDocument, Plan], Reading]:
    """The model that AUSLESE_MODEL names, or else the rules."""
    connection = environment_connection()
    if connection is None:
        return read_document
    options = with_model.Options(context_tokens=connection.context_tokens)
    return partial(
        with_model.read_document,
        model=Client(connection),
        options=options,
        layouts=with_model.MemoryLayouts(),
    )


def read_files(files: Mapping[str, Path], plan: Plan, read: Read | None = None) -> Json:
    """The JSON of `auslese extract` with no server, and with notes as codes."""
    return as_json(
        ResultTable(plan.columns, [_outcome(name, path, plan, read) for name, path in files.items()])
    )


def _outcome(name: str, path: Path, plan: Plan, read: Read | None) -> DocumentOutcome:
    try:
        reading = read_in_parts(parsed(path), plan, read or _reader())
    except (Unreadable, ModelError) as error:
        return DocumentOutcome(name, "failed", reason=type(error).__name__)
    check, notes, proofs = verdict_of(reading)
    return DocumentOutcome(
        name,
        "skipped" if reading.skipped else "rows" if reading.records else "no_rows",
        reading.records,
        notes=[f"{note.code} {note.params}" for note in notes],
        check=check,
        proofs=[proof.code for proof in proofs],
        method=reading.method,
        identity=reading.identity,
        parts=reading.parts,
    )


def has_note(document: Json, code: str) -> bool:
    """For a table that was read in process."""
    return any(note.split()[0] == code for note in document.get("notes", ()))


def values_of(table: Json, path: str) -> list[list[Any]]:
    """A document's rows as lists of values, in the order of the table's columns."""
    names = [column["name"] for column in table["columns"]]
    return [[row["cells"][name]["value"] for name in names] for row in table["rows"] if row["path"] == path]


def same_number(found: Any, expected: str | None) -> bool:
    """A null in the gold is not scored."""
    try:
        return expected is None or Decimal(str(found)) == Decimal(expected)
    except InvalidOperation:
        return False


def holds_name(found: Any, expected: str | None) -> bool:
    """Pages add lines of description to a product's name, so the name need only be contained."""
    return expected is None or "".join(words_of(expected)) in "".join(words_of(str(found or "")))


def score_rows(found: Sequence[Any], expected: Iterable[Any], same: Callable[[Any, Any], bool]) -> Score:
    """Each found row can stand for one expected row."""
    left, wanted = list(found), list(expected)
    for row in wanted:
        index = next((index for index, candidate in enumerate(left) if same(candidate, row)), None)
        if index is not None:
            del left[index]
    return Score(len(found) - len(left), len(found), len(wanted))


def same_line(found: Sequence[Any], line: Json) -> bool:
    """`found` is name, quantity and net amount. A gross amount in the place of the net is wrong."""
    name, quantity, amount = found
    gross = line.get("gross_amount")
    if gross and line.get("net_amount") is None and Decimal(gross) and same_number(amount, gross):
        return False
    return (
        holds_name(name, line["name"])
        and same_number(quantity, line["quantity"])
        and same_number(amount, line.get("net_amount"))
    )
