"""Rows, checks, calls and tokens of the reader with a model, on business documents and long lists.

    python -m benchmarks.model_reading CORPUS --url http://127.0.0.1:8099/v1 [--sets ...] [--set-aside]

All documents are read at once, and a reply may take any time. Only a document whose layout an earlier one
has waits for that one. Every run sends the same requests, so stored replies can be replayed.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from benchmarks import long_lists
from benchmarks.business_documents import Result, chosen_tasks, judge, parser_for_sets, report
from benchmarks.scoring import parsed, plan_of, read_files
from benchmarks.tasks import SETS, Task
from extraction.document.cells import Source
from extraction.document.lines import lines_of
from extraction.llm.reader import MemoryLayouts, Options, read_document
from extraction.llm.sample import Sample
from extraction.plan import Plan
from parsing.errors import Unreadable
from providers.client import Client, RetryPolicy, connect
from providers.types import Usage

_DAY = 86_400


@dataclass(frozen=True)
class Measured:
    result: Result
    usage: Usage
    layouts: MemoryLayouts


def _layouts(task: Task, plan: Plan) -> Iterator[Hashable]:
    """Also parses the files, which only one thread may do."""
    for path in task.files:
        with suppress(Unreadable):
            source = Source(parsed(path))
            if plan.unit == "record" and (layout := Sample(source.doc, lines_of(source)).layout):
                yield plan.model_dump_json(), layout


def _measure(name: str, task: Task, plan: Plan, model: Client, earlier: Future[Measured] | None) -> Measured:
    layouts = MemoryLayouts()
    layouts.stored = dict(earlier.result().layouts.stored) if earlier else {}
    options = Options(context_tokens=model.context_tokens)
    read = partial(read_document, model=model, options=options, layouts=layouts)
    table = read_files({path.name: path for path in task.files}, plan, read)
    if name == long_lists.NAME:
        result = replace(
            judge(replace(task, rows=None), table), task=task, score=long_lists.score(task, table)
        )
    else:
        result = judge(task, table)
    usage, score = model.usage, result.score
    print(
        f"{name}/{task.name}, “{task.request}”: {score.right} right of {score.found} found and "
        f"{score.expected} expected, {result.check}; {usage.calls} calls, {usage.input_tokens} tokens in, "
        f"{usage.output_tokens} out\n",
        end="",
        flush=True,
    )
    return Measured(result, usage, layouts)


def main() -> None:
    parser = parser_for_sets(__doc__, (long_lists.NAME, *SETS))
    parser.add_argument("--url", required=True, help="the base URL of an OpenAI-compatible endpoint")
    parser.add_argument("--model", default="relay")
    parser.add_argument(
        "--stated", action="store_true", help="state the conventions of the long lists' gold in the requests"
    )
    options = parser.parse_args()
    work = []
    for name in options.sets:
        if name == long_lists.NAME:
            requests = long_lists.requests(options.corpus, stated=options.stated)
            work += [
                (name, task, plan)
                for task, plan in requests
                if options.only in task.name and (options.set_aside or not task.set_aside)
            ]
        else:
            work += [
                (name, task, plan_of(task.request, task.columns)) for task in chosen_tasks(options, name)
            ]
    firsts: dict[Hashable, Future[Measured]] = {}
    groups = defaultdict(list)
    with ThreadPoolExecutor(len(work) + 1) as pool:
        for name, task, plan in work:
            layouts = tuple(_layouts(task, plan))
            model = connect(options.url, options.model, retry_policy=RetryPolicy(timeout=_DAY))
            future = pool.submit(_measure, name, task, plan, model, firsts.get(layouts))
            if layouts:
                firsts.setdefault(layouts, future)
            request = f", “{task.request}”" * (name == "invoices")
            groups[name + request + ", set aside" * task.set_aside].append(future)
    for title, futures in sorted(groups.items()):
        measured = [future.result() for future in futures]
        report(title, [one.result for one in measured])
        usage, count = sum((one.usage for one in measured), Usage()), len(measured)
        print(
            f"  Means: {usage.calls / count:.1f} calls, {usage.input_tokens // count} tokens in, "
            f"{usage.output_tokens // count} out"
        )


if __name__ == "__main__":
    main()
