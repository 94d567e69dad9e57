"""A request over three invoices, alone and while another tenant extracts from many and imports more.

python -m benchmarks.load_fairness [DOCUMENTS] [--model] [--long] [--home FOLDER]

A request's time is from its start to its end in the database. The other tenant's run is stopped afterwards.
"""

import statistics
import sys
import threading
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from benchmarks.load_site import WAIT, Site, arguments, invoices, report, site
from ops.launch.webserver import SWITCH_SECONDS
from tests.support.web import aside

SMALL = 3
REQUESTS = 31
# The import keeps at least this many files waiting to be read.
BACKLOG = 200
LONG_BACKLOG, LONG_LINES = 4, 20_000


def _long_invoices(series: str) -> dict[str, str]:
    from tests.support.asking import invoice

    items = [f"Part {number}" for number in range(LONG_LINES)]
    return {f"{number}.md": invoice(*items, number=f"{series}-{number}") for number in range(LONG_BACKLOG)}


def _keep_importing(running: Site, member: Any, name: str, over: threading.Event, *, long: bool) -> None:
    from knowledge.models import Content

    backlog = LONG_BACKLOG if long else BACKLOG
    with running.inside(member):
        while not over.wait(0.1):
            if Content.objects.filter(state=Content.State.IMPORTING).count() < backlog:
                series = uuid.uuid4().hex[:8]
                files = _long_invoices(series) if long else invoices(BACKLOG, series)
                running.upload(member, {f"{series}/{path}": text for path, text in files.items()}, name)


def _time_requests(running: Site, member: Any, title: str) -> float:
    times = [running.finish(running.ask(member), SMALL) for _ in range(REQUESTS)]
    median = statistics.median(times)
    report(f"{title}: median {median:.2f} s of {REQUESTS} requests, longest {max(times):.2f} s")
    return median


def _remove(running: Site, member: Any, name: str) -> int:
    """Leaves a kept home as it was, and gives the number of files that had been read."""
    from knowledge.documents import remove_collection
    from knowledge.models import Collection, Document

    running.stop_runs()
    with running.inside(member):
        collection = Collection.objects.get(name=name)
        count = Document.objects.filter(collection=collection, content__state="ready").count()
        remove_collection(collection)
    return count


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("documents", type=int, nargs="?", default=10_000)
    parser.add_argument("--model", action="store_true", help="with a scripted model that waits half a second")
    parser.add_argument("--long", action="store_true", help="import files that take seconds each")
    options = parser.parse_args()
    # This process uploads and asks in the web server's place, so its threads take turns as they do there.
    sys.setswitchinterval(SWITCH_SECONDS)
    with site(options.home, model_wait=WAIT if options.model else None) as running:
        running.stack.serve()
        small, large = running.member("small", SMALL), running.member("large", options.documents)
        for _ in range(4):
            running.finish(running.ask(small), SMALL)
        alone = _time_requests(running, small, "Alone")
        message, over = running.ask(large, concurrent_calls=16), threading.Event()
        while not running.progress(message)[1]:
            time.sleep(0.2)
        name = f"more-{uuid.uuid4().hex[:8]}"
        with ThreadPoolExecutor(1) as thread:
            importing = thread.submit(aside, _keep_importing, running, large, name, over, long=options.long)
            try:
                time.sleep(3)
                beside = _time_requests(running, small, "Beside the other tenant")
                state, done = running.progress(message)
            finally:
                over.set()
            importing.result()
        print(f"{beside / alone:.2f} times its time alone", flush=True)
        imported = _remove(running, large, name)
        print(f"The other tenant was still {state}, after {done} documents and {imported} imported files.")


if __name__ == "__main__":
    main()
