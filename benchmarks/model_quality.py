"""How well a model reads contracts and invoices through `auslese extract`, against the corpus's gold.

    AUSLESE_MODEL=NAME OPENAI_BASE_URL=URL python -m benchmarks.model_quality CORPUS_PATH

The documents are a seeded choice, copied under names that tell nothing. A fact is a party, a date, the
governing law or a clause that is present; an invoice line counts if name, quantity and amount are all right.
"""

import argparse
import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

from benchmarks.scoring import Json, holds_name, load_gold, same_line

DATES = {
    "Agreement date": "agreement_date",
    "Effective date": "effective_date",
    "Expiration date": "expiration_date",
}
CLAUSES = {"Audit rights": "audit_rights", "Change of control": "change_of_control"}
CONTRACT_REQUEST = (
    "One row for each contract: its parties, the date of the agreement, the date on which it takes effect, "
    "the date on which its first term expires, the state or country whose law governs it, whether a party "
    "may audit the other's books, records or premises (yes/no), and whether a change of control of a party, "
    "such as a merger or the sale of its shares or assets, needs consent or notice or allows termination "
    "(yes/no)."
)
CONTRACT_COLUMNS = ["Parties", *DATES, "Governing law", *CLAUSES]
INVOICE_REQUEST = "Alle Rechnungspositionen"
INVOICE_COLUMNS = ["Bezeichnung", "Menge", "Nettobetrag"]
TARGETS = {"contracts": 0.90, "invoices": 0.98}


class Score:
    def __init__(self) -> None:
        self.counts: dict[str, Counter[str]] = defaultdict(Counter)
        self.errors: list[str] = []

    def compare(
        self, path: str, field: str, found: list[Any], gold: list[Any], same: Callable[[Any, Any], bool]
    ) -> None:
        """Each found item may answer one gold item."""
        missed = list(gold)
        for item in found:
            index = next((index for index, wanted in enumerate(missed) if same(item, wanted)), None)
            self.counts[field]["wrong" if index is None else "right"] += 1
            if index is None:
                self.errors.append(f"{path}: {field}: wrong {item!r}")
            else:
                del missed[index]
        self.counts[field]["missed"] += len(missed)
        self.errors += [f"{path}: {field}: missed {item!r}" for item in missed]

    @property
    def overall(self) -> Counter[str]:
        return sum(self.counts.values(), Counter())


def f1(counts: Counter[str]) -> float:
    return 2 * counts["right"] / (2 * counts["right"] + counts["wrong"] + counts["missed"] or 1)


def same_name(found: str, gold: str) -> bool:
    """With or without the legal form, or "State of"."""
    return holds_name(found, gold) or (holds_name(gold, found) and 2 * len(found) >= len(gold))


def items_of(cell: Json) -> list[Any]:
    """Without a value, a date column may still say "perpetual"."""
    value = cell.get("value")
    if value is None and cell.get("basis") == "derived" and cell.get("text") == "perpetual":
        value = "perpetual"
    return value if isinstance(value, list) else [] if value is None else [value]


def score_contract(score: Score, gold: Json, rows: list[Json]) -> None:
    cells: Json = defaultdict(dict, rows[0]["cells"] if rows else {})
    fields = {"Parties": "parties", **DATES, "Governing law": "governing_law"}
    for column, field in fields.items():
        if field not in gold["unscored"]:
            same = same_name if column not in DATES else str.__eq__
            found = [str(item) for item in items_of(cells[column])]
            score.compare(gold["path"], field, found, items_of({"value": gold[field]}), same)
    for column, clause in CLAUSES.items():
        if clause not in gold["clauses_unlabelled"]:
            said = [clause] if cells[column].get("value") is True else []
            score.compare(
                gold["path"], clause, said, [clause] if clause in gold["clauses_present"] else [], str.__eq__
            )


def score_invoice(score: Score, gold: Json, rows: list[Json]) -> None:
    found = [tuple(row["cells"][column]["value"] for column in INVOICE_COLUMNS) for row in rows]
    score.compare(gold["path"], "lines", found, gold["line_items"], same_line)


def choose(folder: Path, count: int, seed: int) -> list[Json]:
    """Invoices are taken from one layout after the other, as a third of the corpus shares one."""
    golds = [gold for gold in load_gold(folder) if gold.get("line_items", True)]
    random.Random(seed).shuffle(golds)
    seen: Counter[str] = Counter()
    turns = []
    for gold in golds:
        turns.append(seen[gold.get("layout", gold["path"])])
        seen[gold.get("layout", gold["path"])] += 1
    return [gold for _, gold in sorted(zip(turns, golds, strict=True), key=lambda pair: pair[0])][:count]


def file_name(number: int) -> str:
    return f"document-{number + 1:02}.pdf"


def extract(folder: Path, golds: list[Json], request: str, columns: list[str]) -> Json:
    with tempfile.TemporaryDirectory() as scratch:
        documents = Path(scratch, "documents")
        documents.mkdir()
        for number, gold in enumerate(golds):
            shutil.copy(folder / "documents" / gold["path"], documents / file_name(number))
        command = [sys.executable, "-m", "ops.cli", "extract"]
        command += [str(documents), request, "--columns", ",".join(columns), "--format", "json"]
        # All at once, so that a person or an agent behind a relay can answer them in one go.
        command += ["--set", "concurrent_calls=32"]
        environment = {"AUSLESE_HOME": str(Path(scratch, "home")), **os.environ}
        done = subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=False)
    if done.returncode:
        raise SystemExit(f"auslese extract ended with status {done.returncode}")
    return json.loads(done.stdout)


def report(name: str, score: Score, table: Json) -> None:
    for error in score.errors:
        print(f"  {error}")
    for field, counts in [*score.counts.items(), (f"{name}, all", score.overall)]:
        summary = ", ".join(f"{kind} {counts[kind]}" for kind in ("right", "wrong", "missed"))
        print(f"{field:20} F1 {f1(counts):.3f}  {summary}")
    cells = [cell for row in table["rows"] for cell in row["cells"].values() if cell["value"]]
    states = Counter(document["status"] for document in table["documents"])
    print(
        f"target {TARGETS[name]}; {sum(cell['verified'] for cell in cells)} of {len(cells)} values verified"
    )
    print(f"documents {dict(states)}; usage {table['usage']}\n")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--contracts", type=int, default=12)
    parser.add_argument("--invoices", type=int, default=10)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--keep", type=Path, help="a folder for the result tables")
    arguments = parser.parse_args()
    if not os.environ.get("AUSLESE_MODEL"):
        parser.error("set AUSLESE_MODEL, and OPENAI_BASE_URL unless the model is OpenAI's")
    for name, count, request, columns, scorer in (
        ("contracts", arguments.contracts, CONTRACT_REQUEST, CONTRACT_COLUMNS, score_contract),
        ("invoices", arguments.invoices, INVOICE_REQUEST, INVOICE_COLUMNS, score_invoice),
    ):
        if not count:
            continue
        golds = choose(arguments.corpus / name, count, arguments.seed)
        table, score = extract(arguments.corpus / name, golds, request, columns), Score()
        if arguments.keep:
            arguments.keep.mkdir(parents=True, exist_ok=True)
            (arguments.keep / f"{name}.json").write_text(json.dumps(table, indent=1), encoding="utf-8")
        for number, gold in enumerate(golds):
            scorer(score, gold, [row for row in table["rows"] if row["path"] == file_name(number)])
        report(name, score, table)


if __name__ == "__main__":
    main()
