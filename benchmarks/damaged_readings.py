"""Damages right readings at random, and reports the share of the damage that the checks catch.

    python -m benchmarks.damaged_readings CORPUS [--trials 10] [--seed 1] [--set-aside]

The readings are those that the rules get wholly right in the sets of `business_documents`, and in generated
invoices. The checks get only the asked columns, so no running balance or unit price helps them.
"""

import random
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from copy import deepcopy
from pathlib import Path

from benchmarks.business_documents import chosen_tasks, in_process, parser_for_sets
from benchmarks.scoring import parsed, plan_of
from benchmarks.tasks import Task
from extraction.checks.checker import check_records
from extraction.checks.printed import Printed
from extraction.document.amounts import SUMS
from extraction.document.cells import Source, decimal_of
from extraction.document.rows import FoundRecord
from extraction.plan import Plan
from extraction.records import Cell, Reading
from extraction.rules.part_readings import parts_to_read
from extraction.rules.reader import read_document
from ops.demo.samples import LAYOUT_NAMES, generate_invoice

# Changes the records, or says that it cannot. It gets the name of the amounts' column.
Damage = Callable[[list[FoundRecord], str, random.Random], bool]


def drop_a_row(records: list[FoundRecord], column: str, chance: random.Random) -> bool:
    del records[chance.randrange(len(records))]
    return True


def double_a_row(records: list[FoundRecord], column: str, chance: random.Random) -> bool:
    records.append(chance.choice(records))
    return True


def drop_a_value(records: list[FoundRecord], column: str, chance: random.Random) -> bool:
    cells = chance.choice(records).cells
    had, cells[column] = cells[column].value is not None, Cell()
    return had


def _multiplied(factor: int) -> Damage:
    def damage(records: list[FoundRecord], column: str, chance: random.Random) -> bool:
        cell = chance.choice(records).cells[column]
        if value := decimal_of(cell):
            cell.value = str(value * factor)
        return bool(value)

    return damage


def shift_a_column(records: list[FoundRecord], column: str, chance: random.Random) -> bool:
    """From some row on, each takes the next one's cell, and the last the first's, so that the sum stays."""
    name, rest = chance.choice(list(records[0].cells)), records[chance.randrange(len(records)) :]
    cells = [record.cells[name] for record in rest]
    for record, cell in zip(rest, cells[1:] + cells[:1], strict=True):
        record.cells[name] = cell
    return any(cell.value != cells[0].value for cell in cells)


DAMAGES: dict[str, Damage] = {
    "drop a row": drop_a_row,
    "double a row": double_a_row,
    "drop a value": drop_a_value,
    "double a value": _multiplied(2),
    "negate a value": _multiplied(-1),
    "shift a decimal point": _multiplied(10),
    "shift a column": shift_a_column,
}


def found_records(printed: Printed, reading: Reading) -> list[FoundRecord]:
    """A record reaches to the end of the last line before the next record that gives it a value."""
    limits = [*(record.start for record in reading.records[1:]), printed.end]
    found = []
    for record, limit in zip(reading.records, limits, strict=True):
        starts = [start for cell in record.cells.values() for start, _ in cell.spans[:1] if start < limit]
        end = printed.line_at(max(record.start, *starts, 0)).end
        found.append(FoundRecord(start=record.start, end=end, cells=record.cells))
    return found


def generated_tasks(folder: Path, seed: int) -> Iterator[Task]:
    for layout in LAYOUT_NAMES:
        for size in (3, 40):
            sample, path = (
                generate_invoice(lines=size, layout=layout, seed=seed),
                folder / f"{layout}-{size}.pdf",
            )
            path.write_bytes(sample.data)
            rows = [[row["description"], row["quantity"], row["amount"]] for row in sample.rows]
            yield Task(path.name, (path,), "All line items", ("Description", "Quantity", "Net amount"), rows)


def outcomes(
    printed: Printed, plan: Plan, records: list[FoundRecord], trials: int, chance: random.Random
) -> Iterator[tuple[str, str]]:
    for name, damage in DAMAGES.items():
        for _ in range(trials):
            damaged = [deepcopy(record) for record in records]
            if damage(damaged, plan.columns[-1].name, chance):
                report = check_records(printed, plan, damaged)
                yield name, "caught" if report.problems else "proved" if report.proved else "missed"


def main() -> None:
    parser = parser_for_sets(__doc__)
    parser.add_argument("--trials", type=int, default=10, help="for each document and kind of damage")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    chance, counts = random.Random(options.seed), Counter[tuple[bool, str, str]]()
    with tempfile.TemporaryDirectory() as folder:
        tasks = [task for name in options.sets for task in chosen_tasks(options, name)]
        tasks += generated_tasks(Path(folder), options.seed)
        tasks = [
            one for one in tasks if len(one.files) == 1 and plan_of(one.request, one.columns).unit == "record"
        ]
        right = [result.task for result in in_process(tasks) if result.score.perfect]
        for task in right:
            doc, plan = parsed(task.files[0]), plan_of(task.request, task.columns)
            printed, reading = Printed(Source(doc)), read_document(doc, plan)
            records = found_records(printed, reading)
            if (
                plan.columns[-1].type != "number"
                or reading.method == "xml"
                or len(parts_to_read(doc, plan)) > 1
            ):
                continue
            amounts = printed.amounts([(record.start, record.end) for record in records])
            report = check_records(printed, plan, records)
            has_total = report.complete or any(amount.kind in SUMS for amount in amounts)
            counts[has_total, "right", "flagged" if report.problems else "passed"] += 1
            if report.problems:
                print(f"  flagged as it is: {task.name}: {[note.code for note in report.problems]}")
                continue
            own = Counter(outcomes(printed, plan, records, options.trials, chance))
            for (name, outcome), count in own.items():
                counts[has_total, name, outcome] += count
                if outcome != "caught" and has_total:
                    print(f"  {outcome}: {task.name}: {name}, {count} times")
    for has_total in (True, False):
        _print_counts(has_total, counts)


def _print_counts(has_total: bool, counts: Counter[tuple[bool, str, str]]) -> None:
    passed, flagged = (counts[has_total, "right", outcome] for outcome in ("passed", "flagged"))
    print(
        f"{passed + flagged} right readings {'with' if has_total else 'without'} a total, {flagged} flagged"
    )
    for title, names in [*((name, [name]) for name in DAMAGES), ("all", list(DAMAGES))]:
        caught, missed, proved = (
            sum(counts[has_total, name, outcome] for name in names)
            for outcome in ("caught", "missed", "proved")
        )
        if trials := caught + missed + proved:
            print(f"  {title}: {caught / trials:.1%} of {trials} caught, {proved} proved")


if __name__ == "__main__":
    main()
