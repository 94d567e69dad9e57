"""Exact records on generated long reports, whether each check is true, and the time without a model.

    python -m benchmarks.long_reports [--seed 1] [--count 50] [--records 120] [--folder FOLDER]

A seed gives the same documents each time. Report a seed that was not used to change the readers.
"""

import argparse
import tempfile
import time
from pathlib import Path

from benchmarks import long_lists
from benchmarks.business_documents import Result, report
from benchmarks.layouts.files import write
from benchmarks.layouts.reports import DOMAINS, Report
from benchmarks.layouts.style import Style
from benchmarks.scoring import parsed, plan_of, read_files
from benchmarks.tasks import Task
from extraction.plan import ColumnType

_TYPES: dict[str, ColumnType] = {"date": "date", "quantity": "number", "gross": "number", "amount": "number"}


def generate(seed: int, number: int, folder: Path, records: int = 120) -> tuple[Task, dict[str, ColumnType]]:
    """With the types of the columns that are no text, as a schema would give them."""
    style, domain = Style(f"report/{seed}/{number}"), list(DOMAINS)[number % len(DOMAINS)]
    made = Report(DOMAINS[domain], style, records)
    content, path = made.content(), folder / f"{seed}-{number}{style.suffix}"
    write(content, style, path)
    name = f"{domain} {path.name} ({', '.join(content.traits)})"
    types = {label: _TYPES[key] for key, label in made.labels.items() if key in _TYPES}
    return Task(name, (path,), content.request, content.columns, content.rows), types


def read(task: Task, types: dict[str, ColumnType]) -> Result:
    plan = plan_of(task.request, task.columns)
    plan.columns = [one.model_copy(update={"type": types.get(one.name, "text")}) for one in plan.columns]
    table = read_files({"report": task.files[0]}, plan)
    (document,) = table["documents"]
    return Result(task, long_lists.score(task, table), document["check"], document.get("notes", []))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=int, default=50)
    parser.add_argument("--records", type=int, default=120, help="in each report")
    parser.add_argument("--folder", type=Path, help="an existing folder in which to keep the documents")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.folder or Path(scratch)
        made = [generate(options.seed, number, folder, options.records) for number in range(options.count)]
        started = time.process_time()
        pages = sum(len(parsed(task.files[0]).pages) for task, _ in made)
        between = time.process_time()
        results = [read(*one) for one in made]
        ended = time.process_time()
    report("all", results)
    lost = sum(one.score.found < one.score.expected and one.check != "review" for one in results)
    print(f"  {lost} lose rows and are not to review")
    print(f"{pages} pages: {between - started:.1f} CPU s to parse, {ended - between:.1f} to read and score")


if __name__ == "__main__":
    main()
