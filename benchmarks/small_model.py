"""The whole `auslese extract` on a small local model, beside no model, over ten invented invoices.

    python -m benchmarks.small_model [--model REPOSITORY] [--documents 10] [--only TASK ...]

It fails if the model loses a right row, adds a wrong one as certain, or gets a wrong document proved.
So small a model is not asked about proved documents. AUSLESE_MODEL_SMALL=0 shows what it would make of them.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.convert_to_gguf import SMALL_MODEL, converted
from benchmarks.scoring import Json, Score, score_rows
from benchmarks.tasks import same_row
from host.daemons import python_command, with_project
from ops.demo.samples import LAYOUT_NAMES, Sample, generate_invoice

LINES = 3


@dataclass(frozen=True)
class Task:
    request: str
    columns: tuple[str, ...]
    rows: Callable[[Sample], list[list[Any]]]


def _lines(sample: Sample, *, hardware: bool = False) -> list[list[Any]]:
    return [[row["description"], row["amount"]] for row in sample.rows if row["hardware"] or not hardware]


TASKS = {
    "lines": Task("List every line item", ("Description", "Net amount"), _lines),
    "totals": Task(
        "List every invoice",
        ("Invoice number", "Invoice date", "Total"),
        lambda sample: [[sample.fields[name] for name in ("number", "date", "total")]],
    ),
    "topic": Task(
        "List every line item about hardware", ("Description", "Net amount"), partial(_lines, hardware=True)
    ),
    # No invoice prints it, so that any value in it is wrong.
    "column": Task(
        "List every line item",
        ("Description", "Net amount", "Cost centre"),
        lambda sample: [[*row, ""] for row in _lines(sample)],
    ),
}


@dataclass(frozen=True)
class Outcome:
    """Of one document."""

    score: Score
    uncertain: int
    # Rows that are wrong and not marked as uncertain.
    wrong: int
    check: str

    def is_worse_than(self, other: "Outcome") -> bool:
        return self.score.right < other.score.right or self.wrong > other.wrong


def _outcome(table: Json, task: Task, sample: Sample) -> Outcome:
    names, types = ([column[key] for column in table["columns"]] for key in ("name", "type"))
    path, expected = Path(sample.path).name, task.rows(sample)
    rows = [row for row in table["rows"] if row["path"] == path]

    def same(found: Sequence[Any], wanted: Sequence[Any]) -> bool:
        empty = (value is None for value, right in zip(found, wanted, strict=True) if right == "")
        return same_row(found, wanted, types) and all(empty)

    def score(rows: list[Json]) -> Score:
        return score_rows([[row["cells"][name]["value"] for name in names] for row in rows], expected, same)

    sure = score([row for row in rows if row["match"] == "yes"])
    check = next(document["check"] for document in table["documents"] if document["path"] == path)
    return Outcome(score(rows), len(rows) - sure.found, sure.found - sure.right, check)


def _run(folder: Path, task: Task, samples: list[Sample], model: Path | None) -> list[Outcome]:
    others = ("DATABASE_URL", "REDIS_URL", "AUSLESE_MODEL")
    environment = {name: value for name, value in with_project(os.environ).items() if name not in others}
    environment |= {"AUSLESE_HOME": str(folder.parent / "home"), "AUSLESE_EMBEDDING_MODEL": "none"}
    command = python_command("ops.cli", "extract", str(folder), task.request, "--format", "json")
    command += ["--columns", ",".join(task.columns), *([f"--local-model={model}"] if model else [])]
    started = time.monotonic()
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    if not done.stdout:
        sys.exit(f"`auslese extract` gave no table:\n{done.stderr}")
    table = json.loads(done.stdout)
    outcomes = [_outcome(table, task, sample) for sample in samples]
    print(f"  {'with the model' if model else 'no model'}: {sum((one.score for one in outcomes), Score())}")
    uncertain, wrong = sum(one.uncertain for one in outcomes), sum(one.wrong for one in outcomes)
    checks, seconds = dict(Counter(one.check for one in outcomes)), time.monotonic() - started
    print(
        f"    {uncertain} uncertain, {wrong} wrong and certain; {checks}; {seconds:.0f} s; {table['usage']}"
    )
    return outcomes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--model", default=SMALL_MODEL)
    parser.add_argument("--documents", type=int, default=10)
    parser.add_argument("--only", nargs="+", choices=TASKS, default=list(TASKS))
    options = parser.parse_args()
    model, faults = converted(options.model), 0
    samples = [
        generate_invoice(lines=LINES, layout=LAYOUT_NAMES[seed % len(LAYOUT_NAMES)], seed=seed)
        for seed in range(options.documents)
    ]
    with tempfile.TemporaryDirectory() as scratch:
        (folder,) = {sample.write(Path(scratch)).parent for sample in samples}
        for name in options.only:
            print(f"{name}: “{TASKS[name].request}” with {', '.join(TASKS[name].columns)}")
            alone, helped = (_run(folder, TASKS[name], samples, one) for one in (None, model))
            worse = sum(map(Outcome.is_worse_than, helped, alone))
            proved = sum(
                one.check == "proved" and bool(one.wrong or one.score.right < one.score.expected)
                for one in helped
            )
            print(f"  {worse} documents worse than without the model, {proved} wrong and proved", flush=True)
            faults += worse + proved
    sys.exit(1 if faults else 0)


if __name__ == "__main__":
    main()
