"""A saved table of 100,000 rows in Chromium, against a real server: open, sort, filter, and a live change.

The owner reads all documents, a colleague half of them. Everything is measured again with half of the rows
checked. Times are medians, from the action until the frame after the new rows; a filter's includes the 120 ms
that the page waits for more typing. CPU times are those of the web server, PostgreSQL and the page's thread.
With `--exports`, it downloads each form instead, and watches the server's memory.
With `--queries`, it asks a question and runs SQL.
The rows are invented and stored directly, so no file is read.
"""

import random
import statistics
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import date, timedelta
from typing import Any
from urllib.request import Request, urlopen

import psutil

from benchmarks.load_site import Site, arguments, report, site
from tests.support.browser import another_person, browsing

WORDS = ("Desk", "Lamp", "Chair", "Cable", "Monitor", "Kühler", "Licence", "Freight")
COLUMNS = {"Description": "text", "Quantity": "number", "Amount": "number", "Seller": "text", "Date": "date"}
# Resolves with the time of the frame that follows the grid's next update.
_WATCH = """() => { window.updated = new Promise((resolve) => document.addEventListener("sheet:loaded",
    () => requestAnimationFrame(() => setTimeout(() => resolve(Date.now()))), { once: true })); }"""
_PAINTED = """addEventListener("DOMContentLoaded", () => { window.painted = new Promise((resolve) =>
    requestAnimationFrame(() => setTimeout(() => resolve(performance.now())))); })"""
_CLICK = "(target) => { const now = Date.now(); target.click(); return now; }"
_TYPE = """(field, text) => { const now = Date.now(); field.value = text;
    field.dispatchEvent(new Event("input", { bubbles: true })); return now; }"""


def _record(chance: random.Random, document: int, number: int) -> dict[str, Any]:
    day = date(2024, 1, 1) + timedelta(document % 700)
    amount = f"{chance.randint(100, 500_000) / 100:.2f}"
    item = f"{chance.choice(WORDS)} {chance.randint(1, 99_999)}"
    values = (item, str(chance.randint(1, 20)), amount, f"Seller {document % 90} GmbH", str(day))
    cells: dict[str, dict[str, Any]] = {
        name: {"value": value, "text": value, "basis": "printed", "verified": True, "header": name, "page": 1}
        | {"start": number * 100 + at * 20, "end": number * 100 + at * 20 + 15}
        for at, (name, value) in enumerate(zip(COLUMNS, values, strict=True))
    }
    cells["Quantity"]["additive"] = True
    cells["Amount"] |= {"additive": True, "currency": "USD" if document % 10 == 9 else "EUR"}
    return {"cells": cells, "start": number * 100}


def _fill(extraction: Any, collections: list[Any], rows: int, documents: int) -> None:
    from extraction.models import Entry, Row
    from knowledge.models import Content, Document, Folder
    from knowledge.search.keyword_index import VERSION
    from knowledge.search.models import IndexedContent

    chance, each = random.Random(1), rows // documents
    roots = [Folder.objects.get(collection=one, path="") for one in collections]
    contents = Content.objects.bulk_create(
        Content(sha256=f"{at:064}", reader_version=2**30, size=1, state="ready") for at in range(documents)
    )
    # Or workers would try to index them all the while.
    IndexedContent.objects.bulk_create(IndexedContent(content=c, version=VERSION, chunks=0) for c in contents)
    files = Document.objects.bulk_create(
        Document(collection=collections[at % 2], folder=roots[at % 2], path=f"{at:06}.pdf", content=content)
        for at, content in enumerate(contents)
    )
    read = {"extraction": extraction, "state": "rows", "row_count": each}
    entries = Entry.objects.bulk_create(
        Entry(document=file, content=file.content, position=at, **read, reading_data=_reading(at))
        for at, file in enumerate(files, 1)
    )
    for first in range(0, each * documents, 5000):
        places = (divmod(at, each) for at in range(first, min(first + 5000, each * documents)))
        Row.objects.bulk_create(
            Row(entry=entries[at], number=number, record_data=_record(chance, at, number))
            for at, number in places
        )


def _reading(document: int) -> dict[str, Any]:
    """Of twenty invoices, one repeats an earlier one and one gives another account."""
    original = document - 90 if document % 20 == 19 and document >= 90 else document
    iban = "DE02120300000000202051" if document % 20 == 7 else "DE89370400440532013000"
    identity = {"seller": f"Seller {document % 90}", "number": f"R-{original}", "kind": "invoice"}
    identity["date"] = str(date(2024, 1, 1) + timedelta(original % 700))
    billing = {"total": f"{original + 1}.00", "ibans": [iban]}
    return {"method": "table", "identity": {**identity, "billing": billing}}


def make_table(rows: int, documents: int, owner: Any = None) -> tuple[Any, Any, Any]:
    """The table, its owner, and a reviewer who may read every second document."""
    from django.db import transaction

    from extraction.models import Extraction
    from knowledge.models import Role
    from knowledge.sharing import grant
    from tables.following.models import Following, Places
    from tables.results.changes import changed
    from tables.results.models import Table
    from tenants.isolation import in_tenant
    from tests.support.factories import make_collection, make_member, make_tenant

    owner = owner or make_member(make_tenant(f"large-{time.time_ns()}"))
    tenant, colleague = owner.tenant, make_member(owner.tenant)
    columns = [
        {"name": name, "type": kind, "per_document": name in ("Seller", "Date")}
        for name, kind in COLUMNS.items()
    ]
    with in_tenant(tenant.pk), transaction.atomic():
        collections = [make_collection(owner) for _ in range(2)]
        grant(actor=None, target=collections[0], holder=colleague, role=Role.READER)
        plan, ids = {"unit": "record", "record": "line", "columns": columns}, [one.pk for one in collections]
        extraction = Extraction.objects.create(plan_data=plan, collections=ids)
        _fill(extraction, collections, rows, documents)
        table = Table.objects.create(title="Lines", owner=owner, extraction=extraction)
        Following.objects.create(table=table, places_data=Places(collections=ids).model_dump())
        table.grants.create(member=colleague, role="reviewer")
        began = time.perf_counter()
        changed(table)
    report(f"Stored {rows} rows of {documents} documents in {time.perf_counter() - began:.1f} s")
    return table, owner, colleague


def check_half(table: Any, owner: Any) -> None:
    from tables.results.access import open_table
    from tables.results.edit_actions import check_rows
    from tables.results.locales import browser_formats
    from tables.results.paging import keys_of
    from tables.results.sort_filter import Arrangement

    findings, began = open_table(owner, table.pk).findings, time.perf_counter()
    keys = keys_of(findings, Arrangement(), browser_formats())
    count = check_rows(actor=owner, findings=findings, keys=keys[len(keys) // 2 :])
    report(f"Checked {count} rows in {time.perf_counter() - began:.1f} s")


def _measure(running: Site, page: Any, name: str, action: Callable[[int], float], rounds: int) -> None:
    devtools = page.context.new_cdp_session(page)
    devtools.send("Performance.enable", {"timeDomain": "threadTicks"})

    def cpu() -> dict[str, float]:
        metrics = {each["name"]: each["value"] for each in devtools.send("Performance.getMetrics")["metrics"]}
        return running.cpu() | {"page": metrics["TaskDuration"]}

    action(0)
    times, spent = [], []
    for turn in range(1, rounds + 1):
        page.wait_for_timeout(300)
        # A new page counts from zero.
        before = cpu() | ({"page": 0} if name == "open" else {})
        times.append(action(turn))
        spent.append({part: 1000 * (now - before[part]) for part, now in cpu().items()})
    devtools.detach()
    parts = (
        f"{part} {statistics.median(each[part] for each in spent):.0f}"
        for part in ("web", "PostgreSQL", "page")
    )
    report(f"  {name}: {statistics.median(times):.0f} ms (best {min(times):.0f}); CPU ms: {', '.join(parts)}")


def measure_page(running: Site, page: Any, other: Any, url: str, rounds: int) -> None:
    """`other` makes the change that `page` waits for."""

    def until_updated(target: Any, script: str, *given: str) -> float:
        page.evaluate(_WATCH)
        began = target.evaluate(script, *given)
        return float(page.evaluate("window.updated") - began)

    def load(_turn: int) -> float:
        page.goto(url)
        assert page.locator(".sheet.windowed tbody tr").count()
        return float(page.evaluate("window.painted"))

    def sort(turn: int) -> float:
        return until_updated(page.locator(f"[data-sort='{(0, 2, 4)[turn % 3]}']"), _CLICK)

    def search(turn: int) -> float:
        return until_updated(page.locator("[data-filter][name=q]"), _TYPE, WORDS[turn % len(WORDS)])

    def change(_turn: int) -> float:
        # The first document is one that both may read.
        row = other.locator("tbody tr[data-state=open]").first
        checked = f"tr[data-row='{row.get_attribute('data-row')}'][data-state=checked]"
        row.get_by_role("checkbox").click()
        spent = until_updated(other.locator(".sheet-selected [data-act=check]"), _CLICK)
        assert page.locator(checked).count()
        other.locator(checked).wait_for()
        return spent

    for name, action in (("open", load), ("sort", sort), ("filter", search)):
        _measure(running, page, name, action, rounds)
    for each in (page, other):
        each.goto(url)
        each.wait_for_timeout(500)
    _measure(running, page, "a change arrives", change, rounds)


def measure_pages(running: Site, table: Any, members: list[Any], rounds: int) -> None:
    cookies = [running.cookie(member) | {"url": running.stack.url} for member in members]
    with browsing(running.stack.url) as first:
        pages = [first, another_person(first)]
        for page, cookie in zip(pages, cookies, strict=True):
            page.context.add_cookies([cookie])
            page.add_init_script(_PAINTED)
        for name, (page, other) in (("all", pages), ("half", pages[::-1])):
            print(f"A viewer who may read {name} of the documents:")
            measure_page(running, page, other, f"/tables/{table.pk}/", rounds)


@contextmanager
def _memory(running: Site) -> Iterator[list[float]]:
    """Samples the web server's megabytes."""
    samples, done, web = [], threading.Event(), running.processes()["web"]
    processes = [each for one in web for each in (one, *one.children())]

    def watch() -> None:
        while not done.wait(0.05):
            samples.append(max(each.memory_info().rss for each in processes) / 2**20)

    threading.Thread(target=watch, daemon=True).start()
    yield samples
    done.set()


def measure_exports(running: Site, table: Any, owner: Any) -> None:
    cookie = running.cookie(owner)
    paths = [f"/tables/{table.pk}/table.{form}" for form in ("xlsx", "csv", "json")]
    for path in (*paths, f"/api/tables/{table.pk}/rows/"):
        request = Request(running.stack.url + path, headers={"Cookie": "{name}={value}".format(**cookie)})
        began, before, size = time.perf_counter(), sum(running.cpu().values()), 0.0
        with _memory(running) as samples, urlopen(request) as response:
            while chunk := response.read(2**20):
                size += len(chunk) / 2**20
        seconds, cpu = time.perf_counter() - began, sum(running.cpu().values()) - before
        report(f"{path}: {seconds:.1f} s, CPU {cpu:.1f} s, {max(samples):.0f} MB; file {size:.0f} MB")


def settle(running: Site) -> None:
    """Waits until the database has no work in the background."""
    busy = "SELECT query FROM pg_stat_activity WHERE state = 'active' AND pid <> pg_backend_pid()"
    time.sleep(2)
    while running.owner.execute(busy).fetchall():
        time.sleep(2)


def measure_queries(running: Site, table: Any, owner: Any, rounds: int) -> None:
    """In this process, so that its CPU time and its children's can be added to PostgreSQL's."""
    from tables.queries.asking import result_of, sql_of
    from tables.queries.model_questions import About

    def cpu() -> float:
        own = psutil.Process()
        times = sum(
            sum(each.cpu_times()[:2])
            for each in (own, *own.children(recursive=True))
            if "python" in each.name()
        )
        return float(times + running.cpu()["PostgreSQL"])

    for text in ("sum per seller and month", "SELECT * FROM result ORDER BY Amount DESC LIMIT 10"):
        times = []
        for _turn in range(rounds):
            began, before = time.perf_counter(), cpu()
            with running.inside(table):
                subject = About(table=table.pk).subject(owner)
                result_of(subject, sql_of(subject, text) or text)
            times.append((time.perf_counter() - began, cpu() - before))
        seconds, spent = map(statistics.median, zip(*times, strict=True))
        report(f"  {text}: {seconds:.2f} s, CPU {spent:.2f} s")


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--documents", type=int, default=2000)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--exports", action="store_true")
    parser.add_argument("--queries", action="store_true")
    options = parser.parse_args()
    with site(options.home) as running:
        table, owner, colleague = make_table(options.rows, options.documents)
        running.owner.execute("VACUUM ANALYZE")
        running.stack.serve()
        settle(running)
        if options.queries:
            measure_queries(running, table, owner, options.rounds)
            with running.inside(table):
                check_half(table, owner)
            return measure_queries(running, table, owner, options.rounds)
        if options.exports:
            return measure_exports(running, table, owner)
        measure_pages(running, table, [owner, colleague], options.rounds)
        with running.inside(table):
            check_half(table, owner)
        running.owner.execute("VACUUM ANALYZE")
        return measure_pages(running, table, [owner, colleague], options.rounds)


if __name__ == "__main__":
    main()
