"""An extraction over some invoices and over ten times as many, with its page open in a browser.

python -m benchmarks.load_extraction [DOCUMENTS ...] [--model] [--home FOLDER]

Every document is read in one answer. Its table has the usual 500 rows, until all rows are asked for.
Each size gets fresh processes.
"""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from playwright.sync_api import Page, expect

from benchmarks.load_site import Site, arguments, report, site
from tests.support.browser import browsing
from tests.support.web import aside

WATCH_STALLS = """
window.longestStall = 0;
new PerformanceObserver((tasks) => {
  for (const { duration } of tasks.getEntries()) longestStall = Math.max(longestStall, duration);
}).observe({ type: "longtask" });
"""


@contextmanager
def _peak_memory(running: Site) -> Iterator[dict[str, float]]:
    peak, over = running.megabytes(), threading.Event()

    def watch() -> None:
        while not over.wait(0.25):
            peak.update({name: max(peak[name], now) for name, now in running.megabytes().items()})

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield peak
    finally:
        over.set()


def _listed(values: dict[str, float], form: str) -> str:
    return ", ".join(f"{name} {form.format(value)}" for name, value in values.items())


def _timed(page: Page, action: Callable[[], object], then: str) -> float:
    began = time.perf_counter()
    action()
    page.wait_for_selector(then)
    return time.perf_counter() - began


def _sort(page: Page) -> float:
    return _timed(page, lambda: page.click("[data-sort='1']"), "th[aria-sort]")


def _use_table(page: Page) -> dict[str, float]:
    """The seconds that each action on the finished table takes."""
    few_rows = ".sheet tbody:not(:has(tr:nth-child(4))) td"
    return {
        "open": _timed(page, page.reload, ".sheet tbody tr"),
        "sort": _sort(page),
        "filter": _timed(page, lambda: page.fill(".sheet [name=q]", "00007.md"), few_rows),
        "source": _timed(page, lambda: page.click(few_rows), "#panel-body .evidence"),
        "steps": _timed(page, lambda: page.click(".steps summary"), ".steps li"),
    }


def _use_all_rows(page: Page) -> dict[str, float]:
    all_shown = "[data-all]:has-text('only')"
    return {"show": _timed(page, lambda: page.click("[data-all]"), all_shown), "sort": _sort(page)}


def _measure(running: Site, member: Any, documents: int) -> tuple[float, float, float]:
    """Seconds, CPU seconds, and the most megabytes of web server and workers."""
    warm, cookie = running.member("warm", 20), running.cookie(member)
    running.finish(running.ask(warm), 20)
    with browsing(running.stack.url) as page, _peak_memory(running) as peak:
        page.context.add_cookies([cookie | {"url": running.stack.url}])
        page.add_init_script(WATCH_STALLS)
        page.goto("/")
        before = running.cpu()
        message = aside(running.ask, member, concurrent_calls=16, rows_per_answer=500)
        page.goto(f"/threads/{message.thread_id}/")
        while aside(running.is_running, message):
            page.wait_for_timeout(500)
        seconds = aside(running.finish, message, documents)
        spent = {name: now - before[name] for name, now in running.cpu().items()}
        each = {name: 1000 * cpu / documents for name, cpu in spent.items()}
        report(f"{documents} documents: {seconds:.1f} s; CPU for each: {_listed(each, '{:.1f} ms')}")
        report(f"  Most memory while it runs: {_listed(peak, '{:.0f} MB')}")
        expect(page.locator(".turn[data-live]")).to_have_count(0)
        stall = page.evaluate("window.longestStall")
        report(f"  Page: longest stall {stall:.0f} ms; then {_listed(_use_table(page), '{:.1f} s')}")
        report(f"  Most memory with the finished table in use: {_listed(peak, '{:.0f} MB')}")
        memory = sum(peak.values())
        page.reload()
        if page.locator("[data-all]").count():
            report(f"  With all rows: {_listed(_use_all_rows(page), '{:.1f} s')}; web {peak['web']:.0f} MB")
    return seconds, sum(spent.values()), memory


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("documents", type=int, nargs="*", default=[1000, 10_000])
    parser.add_argument("--model", action="store_true", help="read with a scripted model that does not wait")
    options = parser.parse_args()
    results = []
    with site(options.home, model_wait=0 if options.model else None) as running:
        for documents in options.documents:
            running.stack.serve()
            results.append(_measure(running, running.member("large", documents), documents))
            running.stack.stop()
    if len(results) > 1:
        wall, cpu, memory = (many / few for few, many in zip(results[0], results[-1], strict=True))
        print(f"{wall:.1f} times the time, {cpu:.1f} times the CPU time, {memory:.2f} times the memory")


if __name__ == "__main__":
    main()
