"""Row F1 on statements, invoices and cases of known faults, and whether each document's check is true.

    python -m benchmarks.business_documents CORPUS [--cases FOLDER] [--sets statements ...] [--command]

With AUSLESE_MODEL (and OPENAI_BASE_URL) a model reads; without, the rules do. Every third document of a set
is left out unless `--set-aside` is given, and then reported apart. A document counts once for each request.
"""

import argparse
import shutil
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from decimal import Decimal
from functools import partial
from pathlib import Path

from benchmarks.scoring import Json, Score, extract, plan_of, read_files, score_rows
from benchmarks.tasks import SETS, Task, same_row, tasks_of

_WORST_FIRST = ("review", "read", "proved")


@dataclass(frozen=True)
class Result:
    task: Task
    score: Score
    check: str
    notes: list[str]

    @property
    def outcome(self) -> str:
        if self.score.perfect:
            return "right but flagged" if self.check == "review" else f"right and {self.check}"
        if self.check == "review":
            return "warned, which is enough" if self.task.warning_is_enough else "wrong and flagged"
        return "wrongly proved" if self.check == "proved" else "silently wrong"


def judge(task: Task, table: Json) -> Result:
    """`table` holds only the task's own files, in the JSON form of `auslese extract`."""
    names, types = ([column[key] for column in table["columns"]] for key in ("name", "type"))
    if task.rows is not None:
        found = [[row["cells"][name]["value"] for name in names] for row in table["rows"]]
        score = score_rows(found, task.rows, partial(same_row, types=types))
    else:
        sums = [
            (one["currency"] or "", Decimal(one["value"]))
            for one in table["sums"]
            if one["column"] == names[-1]
        ]
        score = score_rows(sums, [(code, Decimal(value)) for code, value in task.sums.items()], tuple.__eq__)
    documents = table["documents"]
    check = min((one["check"] for one in documents), key=_WORST_FIRST.index, default="read")
    notes = [note for one in documents for note in (one.get("reason"), *one.get("notes", ())) if note]
    return Result(task, score, check, notes)


def in_process(tasks: Sequence[Task], threads: int = 1) -> list[Result]:
    def run(task: Task) -> Result:
        files = {path.name: path for path in task.files}
        return judge(task, read_files(files, plan_of(task.request, task.columns)))

    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(run, tasks))


def through_command(tasks: Sequence[Task]) -> Iterator[Result]:
    """One command for all tasks with the same request. A task that is scored by its sums runs alone."""
    groups: dict[tuple[str, tuple[str, ...], str], list[Task]] = defaultdict(list)
    for task in tasks:
        groups[task.request, task.columns, task.name if task.sums else ""].append(task)
    for (request, columns, _), group in groups.items():
        with tempfile.TemporaryDirectory() as folder:
            # Paths would show sellers and years.
            for number, task in enumerate(group):
                for index, path in enumerate(task.files):
                    shutil.copy(path, Path(folder, f"task{number}_{index}{path.suffix}"))
            table = extract(Path(folder), request, columns, command=True)
        for number, task in enumerate(group):
            own = {
                key: [one for one in table[key] if one["path"].startswith(f"task{number}_")]
                for key in ("rows", "documents")
            }
            yield judge(task, table | own)


def report(title: str, results: Sequence[Result], *, details: bool = True) -> None:
    for result in results:
        if details and not result.outcome.startswith("right and"):
            print(f"  {result.outcome}: {result.task.name}, “{result.task.request}”: {result.score}")
            print(*(f"      {note}\n" for note in result.notes), sep="", end="")
    counts = Counter(result.outcome for result in results)
    right = sum(result.score.perfect for result in results)
    print(f"{title}: {sum((result.score for result in results), Score())}")
    print(f"  {right} of {len(results)} wholly right, {counts['right and proved']} of them proved", end="; ")
    named = (
        "right but flagged",
        "wrong and flagged",
        "warned, which is enough",
        "silently wrong",
        "wrongly proved",
    )
    print(", ".join(f"{counts[name]} {name}" for name in named))


def parser_for_sets(description: str | None, sets: Sequence[str] = SETS) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path, help="the folder that holds the corpus's sets")
    parser.add_argument("--cases", type=Path, help="the folder of cases; by default CORPUS/../cases/reading")
    parser.add_argument("--sets", nargs="+", choices=sets, default=sets)
    parser.add_argument("--only", default="", help="only the documents with this in their path")
    parser.add_argument("--set-aside", action="store_true", help="also read the third that is set aside")
    return parser


def chosen_tasks(options: argparse.Namespace, name: str) -> list[Task]:
    tasks = tasks_of(name, options.corpus, options.cases or options.corpus.parent / "cases" / "reading")
    return [task for task in tasks if options.only in task.name and (options.set_aside or not task.set_aside)]


def main() -> None:
    parser = parser_for_sets(__doc__)
    parser.add_argument("--command", action="store_true", help="run `auslese extract`, not only its reader")
    parser.add_argument(
        "--threads", type=int, default=1, help="documents that a model reads at once, in process"
    )
    options = parser.parse_args()
    for name in options.sets:
        tasks = chosen_tasks(options, name)
        results = list(through_command(tasks) if options.command else in_process(tasks, options.threads))
        groups: dict[str, list[Result]] = defaultdict(list)
        for result in results:
            request = f", “{result.task.request}”" * (name != "cases")
            groups[name + request + ", set aside" * result.task.set_aside].append(result)
        for title, group in sorted(groups.items()):
            report(title, group)


if __name__ == "__main__":
    main()
