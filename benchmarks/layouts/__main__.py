"""Row F1 on generated statements, price lists, orders and payslips, and whether each check is true.

    python -m benchmarks.layouts [--seed 1] [--count 200] [--folder FOLDER] [--command]

A seed gives the same documents each time. Report a seed that was not used to change the readers.
"""

import argparse
import tempfile
from collections import defaultdict
from pathlib import Path

from benchmarks.business_documents import Result, in_process, report, through_command
from benchmarks.layouts.files import write
from benchmarks.layouts.goods import order, price_list
from benchmarks.layouts.payslips import payslip
from benchmarks.layouts.statements import statement
from benchmarks.layouts.style import Style
from benchmarks.tasks import Task

_KINDS = (statement, price_list, order, statement, payslip)


def generate(seed: int, number: int, folder: Path) -> Task:
    style, kind = Style(f"{seed}/{number}"), _KINDS[number % len(_KINDS)]
    content, path = kind(style), folder / f"{seed}-{number}{style.suffix}"
    write(content, style, path)
    name = f"{kind.__name__} {path.name} ({', '.join(content.traits)})"
    return Task(name, (path,), content.request, content.columns, content.rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=int, default=200)
    parser.add_argument("--folder", type=Path, help="an existing folder in which to keep the documents")
    parser.add_argument("--command", action="store_true", help="run `auslese extract`, not only its reader")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.folder or Path(scratch)
        tasks = [generate(options.seed, number, folder) for number in range(options.count)]
        results = list(through_command(tasks) if options.command else in_process(tasks))
    kinds: dict[str, list[Result]] = defaultdict(list)
    for result in results:
        kinds[result.task.name.split()[0]].append(result)
    for kind, group in kinds.items():
        report(kind, group)
    report("all", results, details=False)


if __name__ == "__main__":
    main()
