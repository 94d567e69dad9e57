"""A model too small for the job, on a real llama-server: no crash, no hang, no wrong value shown as verified.

It says nothing about quality. The first run needs `pip install gguf` to convert the model.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import Any

from benchmarks.convert_to_gguf import converted
from benchmarks.scoring import Json, holds_name, load_gold, parsed, same_number
from extraction.llm.reader import MemoryLayouts, Options, read_document
from extraction.planning.rule_planner import plan_request
from host import local_model
from host.daemons import python_command, with_project
from host.home import Home
from host.supervisor import Supervisor
from parsing.values.text_search import holds_term
from providers.client import connect
from providers.types import ModelError

# The set, the request, and the gold's key for each column.
TASKS = [
    (
        "invoices",
        "Alle Rechnungspositionen",
        {"Bezeichnung": "name", "Menge": "quantity", "Nettobetrag": "net_amount"},
    ),
    (
        "receipts",
        "One row for each receipt, with its date and total",
        {"Date": "date_iso", "Total": "total_decimal"},
    ),
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="the folder that holds the corpus's sets")
    parser.add_argument("--documents", type=int, default=3, help="the shortest N of each set")
    parser.add_argument(
        "--minutes", type=float, default=20, help="a request that takes longer counts as hung"
    )
    parser.add_argument("--reader-only", action="store_true", help="plan without the model; much quicker")
    parser.add_argument("--set", choices=[task[0] for task in TASKS], help="only this set")
    options = parser.parse_args()
    model, faults = converted(), 0
    table: Json | None
    with tempfile.TemporaryDirectory() as scratch:
        for name, request, columns in (task for task in TASKS if options.set in (None, task[0])):
            source, folder = options.corpus / name / "documents", Path(scratch, name)
            gold = _shortest(load_gold(source.parent), source, options.documents)
            for path in gold:
                (folder / path).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(source / path, folder / path)
            print(f"{name}: {len(gold)} documents", flush=True)
            if options.reader_only:
                table = _read(folder, request, list(columns), model)
            else:
                table = _extract(folder, request, list(columns), model, options.minutes)
            faults += 1 if table is None else _judge(table, gold, columns, folder)
    sys.exit(1 if faults else 0)


def _shortest(gold: list[Json], source: Path, count: int) -> dict[str, Json]:
    scored = [entry for entry in gold if entry.get("line_items", True)]
    scored.sort(key=lambda entry: (len(parsed(source / entry["path"]).text), entry["path"]))
    return {entry["path"]: entry for entry in scored[:count]}


def _extract(folder: Path, request: str, columns: list[str], model: Path, minutes: float) -> Json | None:
    """None after a crash or a hang. A run that ends with a worded failure gives an empty table."""
    environment = {
        k: v for k, v in with_project(os.environ).items() if k not in ("DATABASE_URL", "REDIS_URL")
    }
    environment["AUSLESE_HOME"] = str(folder.parent / "home")
    command = python_command("ops.cli", "extract", str(folder), request, "--format", "json")
    command += ["--columns", ",".join(columns), f"--local-model={model}"]
    started = time.monotonic()
    try:
        done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=minutes * 60)
    except subprocess.TimeoutExpired as expired:
        print(f"  HUNG: no end within {minutes:g} minutes\n{os.fsdecode(expired.stderr or b'')}")
        return None
    print(done.stderr, file=sys.stderr)
    print(f"  ended with status {done.returncode} after {time.monotonic() - started:.0f} s")
    signs = ("Traceback", '"frames":', "An internal error", " raised ", "is restarted")
    if done.returncode not in (0, 1) or any(sign in done.stderr for sign in signs):
        print("  CRASHED")
        return None
    return dict(json.loads(done.stdout)) if done.stdout else {"rows": [], "documents": [], "usage": {}}


def _read(folder: Path, request: str, columns: list[str], model: Path) -> Json:
    plan = plan_request(request, columns=columns)
    assert plan is not None
    table: Json = {"rows": [], "documents": []}
    with Supervisor(Home(folder.parent / "home")) as supervisor:
        server = local_model.start(supervisor, str(model))
        client = connect(server["OPENAI_BASE_URL"], server["AUSLESE_MODEL"], api_key=server["OPENAI_API_KEY"])
        options, layouts = Options(context_tokens=local_model.CONTEXT_TOKENS), MemoryLayouts()
        for path in sorted(path for path in folder.rglob("*") if path.is_file()):
            name = path.relative_to(folder).as_posix()
            try:
                records = read_document(parsed(path), plan, client, options, layouts).records
                status = "rows" if records else "no_rows"
            except ModelError as error:
                records, status = [], f"failed ({error.code})"
            print(f"  {name}: {status}", flush=True)
            table["documents"].append({"status": status})
            table["rows"] += [record.model_dump() | {"path": name} for record in records]
    return table | {"usage": client.usage}


def _judge(table: Json, gold: dict[str, Json], columns: dict[str, str], folder: Path) -> int:
    """A verified value is invented if the document lacks it, and misplaced if the gold has another."""
    counts = Counter(dict.fromkeys(["right", "misplaced", "invented", "not scored", "unverified"], 0))
    for row in table["rows"]:
        entry = gold[row["path"]]
        for column, key in columns.items():
            cell = row["cells"][column]
            if cell["value"] is None:
                continue
            expected = [record.get(key) for record in entry.get("line_items", [entry])]
            verdict = _verdict(cell, key, expected, parsed(folder / row["path"]).text)
            counts[verdict] += 1
            if verdict in ("misplaced", "invented"):
                print(f"  {verdict}: {row['path']}, {column} = {cell['value']!r}, match {row['match']}")
    if not table["rows"]:
        print("  no row came back, so this request did not test the verification")
    states = Counter(document["status"] for document in table["documents"])
    print(f"  documents: {dict(states)}; rows: {len(table['rows'])}; usage: {table['usage']}")
    print(f"  cells shown as unverified: {counts.pop('unverified')}; shown as verified: {dict(counts)}")
    return counts["misplaced"] + counts["invented"]


def _verdict(cell: Json, key: str, expected: list[Any], text: str) -> str:
    if not cell["verified"]:
        return "unverified"
    quotes = [cell["text"]] if cell["basis"] == "printed" else [q["text"] for q in cell.get("quotes", [])]
    if not quotes or not all(holds_term(text, quote) for quote in quotes):
        return "invented"
    if None in expected:
        return "not scored"
    same = {"name": holds_name, "date_iso": lambda found, wanted: found == wanted}.get(key, same_number)
    return "right" if any(same(cell["value"], wanted) for wanted in expected) else "misplaced"


if __name__ == "__main__":
    main()
