"""The whole `auslese extract` on a small local model, beside no model, over ten invented documents.

    python -m benchmarks.small_model [--model REPOSITORY]

The rules prove four of them, read two that print no total, and find nothing in four of prose, which the model
reads. It fails if the model loses a right row, adds a wrong one as sure, or gets a wrong document proved.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from benchmarks.convert_to_gguf import SMALL_MODEL, converted
from benchmarks.cpu_time import cpu_seconds
from benchmarks.scoring import Json, Score, score_rows
from benchmarks.tasks import same_row
from host.daemons import python_command, with_project
from ops.demo.samples import LAYOUT_NAMES, generate_invoice

REQUEST, COLUMNS = "List every line item", ("Description", "Amount")
Rows = list[list[str]]
# By group and file name, the text and its right rows.
WRITTEN: dict[str, dict[str, tuple[str, Rows]]] = {
    "no total": {
        "garden.md": (
            "# Invoice G-204\n\n| Description | Amount |\n| --- | --- |\n"
            "| Hedge cutting | 180.00 |\n| Green waste | 45.50 |\n",
            [["Hedge cutting", "180.00"], ["Green waste", "45.50"]],
        ),
        "werkstatt.csv": (
            "Bezeichnung;Betrag\nÖlwechsel;89,90\nBremsbeläge;142,00\nWischerblätter;24,50\n",
            [["Ölwechsel", "89.90"], ["Bremsbeläge", "142.00"], ["Wischerblätter", "24.50"]],
        ),
    },
    "prose": {
        "plumber.txt": (
            "Dear Ms Reed,\n\nWe charge EUR 120.00 for the new tap and EUR 65.00 for labour, as agreed.\n",
            [["tap", "120.00"], ["labour", "65.00"]],
        ),
        "translator.txt": (
            "Hello Tom,\n\nThe translation came to USD 340.00, and proofreading to another USD 80.00. "
            "Please send USD 420.00 by Friday.\n",
            [["translation", "340.00"], ["proofreading", "80.00"]],
        ),
        "maler.txt": (
            "Sehr geehrter Herr Vogt,\n\nfür den Anstrich berechnen wir 450,00 EUR und für das Gerüst "
            "90,00 EUR, wie besprochen.\n",
            [["Anstrich", "450.00"], ["Gerüst", "90.00"]],
        ),
        "caterer.txt": (
            "Hi Ana,\n\nThe buffet costs GBP 600.00 this time. We had quoted GBP 50.00 for delivery, but "
            "do not charge it.\n",
            [["buffet", "600.00"]],
        ),
    },
}


def write_documents(folder: Path) -> dict[str, dict[str, Rows]]:
    """Gives the right rows by group and file name."""
    folder.mkdir()
    groups: dict[str, dict[str, Rows]] = {"with a total": {}}
    for seed, layout in enumerate(LAYOUT_NAMES[:4]):
        sample = generate_invoice(lines=3, layout=layout, seed=seed)
        (folder / (name := Path(sample.path).name)).write_bytes(sample.data)
        groups["with a total"][name] = [[row["description"], row["amount"]] for row in sample.rows]
    for group, files in WRITTEN.items():
        for name, (text, rows) in files.items():
            (folder / name).write_text(text, encoding="utf-8")
            groups.setdefault(group, {})[name] = rows
    return groups


@dataclass(frozen=True)
class Outcome:
    """Of one document."""

    score: Score
    uncertain: int
    # Rows that are wrong and not marked as uncertain.
    wrong: int
    check: str

    @property
    def is_wrongly_proved(self) -> bool:
        return self.check == "proved" and not self.score.perfect

    def is_worse_than(self, other: "Outcome") -> bool:
        return self.score.right < other.score.right or self.wrong > other.wrong


def _outcome(table: Json, path: str, expected: Rows) -> Outcome:
    rows = [row for row in table["rows"] if row["path"] == path]

    def score(rows: list[Json]) -> Score:
        values = [[row["cells"][name]["value"] for name in COLUMNS] for row in rows]
        return score_rows(values, expected, partial(same_row, types=("text", "number")))

    sure = score([row for row in rows if row["match"] == "yes"])
    check = next(document["check"] for document in table["documents"] if document["path"] == path)
    return Outcome(score(rows), len(rows) - sure.found, sure.found - sure.right, check)


def _extract(folder: Path, model: Path | None) -> Json:
    others = ("DATABASE_URL", "REDIS_URL", "AUSLESE_MODEL")
    environment = {name: value for name, value in with_project(os.environ).items() if name not in others}
    environment |= {"AUSLESE_HOME": str(folder.parent / "home"), "AUSLESE_EMBEDDING_MODEL": "none"}
    output = folder.parent / f"{'model' if model else 'rules'}.json"
    command = python_command("ops.cli", "extract", str(folder), REQUEST, "--columns", ",".join(COLUMNS))
    command += ["--format", "json", "--output", str(output), *([f"--local-model={model}"] if model else [])]
    started, cpu = time.monotonic(), 0.0
    with subprocess.Popen(command, env=environment) as process:
        while process.poll() is None:
            cpu = max(cpu, cpu_seconds(process.pid))
            with suppress(subprocess.TimeoutExpired):
                process.wait(1)
    if not output.exists():
        sys.exit("`auslese extract` gave no table.")
    table: Json = json.loads(output.read_text(encoding="utf-8"))
    seconds = time.monotonic() - started
    print(f"{'With the model' if model else 'No model'}: {seconds:.0f} s, {cpu:.0f} CPU s, {table['usage']}")
    return table


def _run(folder: Path, groups: dict[str, dict[str, Rows]], model: Path | None) -> list[Outcome]:
    table, outcomes = _extract(folder, model), []
    for group, files in groups.items():
        own = [_outcome(table, path, rows) for path, rows in files.items()]
        score, checks = sum((one.score for one in own), Score()), Counter(one.check for one in own)
        print(
            f"  {group}: {score.right} of {score.expected} rows right, {score.found - score.right} wrong, "
            f"{sum(one.wrong for one in own)} of them unflagged; {sum(one.uncertain for one in own)} "
            f"uncertain; {sum(one.is_wrongly_proved for one in own)} wrongly proved; {dict(checks)}",
            flush=True,
        )
        outcomes += own
    return outcomes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--model", default=SMALL_MODEL)
    parser.add_argument("--folder", type=Path, help="an empty folder in which to keep documents and tables")
    options = parser.parse_args()
    model = converted(options.model)
    with tempfile.TemporaryDirectory() as scratch:
        groups = write_documents(folder := (options.folder or Path(scratch)) / "documents")
        alone, helped = (_run(folder, groups, one) for one in (None, model))
    worse = sum(map(Outcome.is_worse_than, helped, alone))
    print(f"{worse} documents are worse than without the model.")
    sys.exit(1 if worse or any(one.is_wrongly_proved for one in helped) else 0)


if __name__ == "__main__":
    main()
