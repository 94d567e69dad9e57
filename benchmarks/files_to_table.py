"""From files to a table without a model, beside LiteParse's bare reading of the same files.

CPU time is that of all our processes and PostgreSQL. Install `liteparse` into an environment of its own.
`large_table --exports` measures the exports.
"""

import argparse
import csv
import io
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import httpx2

from benchmarks import load_site
from benchmarks.cpu_time import cpu_seconds
from benchmarks.load_site import LINES, Site, report
from benchmarks.reading import PEER, PEERS
from tests.support.migrated import copy_migrated_database
from tests.support.stack import Stack

PARTS = ("start", "extract", "chat", "contracts", "growth", "sheet")
COLUMNS = "Description,Amount"
LINES_EACH = 6
# As many as the upload page sends in one request.
UPLOADED_AT_ONCE = 20
ENVIRONMENT = {"AUSLESE_EMBEDDING_MODEL": "none", "AUSLESE_LEASE_SECONDS": "15"}
# In a process of their own, since a child's peak memory starts at that of its parent.
_MAKE = """
import sys
from pathlib import Path
from benchmarks import files_to_table
getattr(files_to_table, sys.argv[1])(Path(sys.argv[2]), int(sys.argv[3]))
"""


@dataclass
class Cost:
    seconds: float = 0
    cpu: float = 0
    database: float = 0
    megabytes: float = 0

    def beside(self, peer: "Cost | None") -> str:
        text = f"{self.seconds:.2f} s, {self.cpu:.2f} s of CPU"
        text += f" ({self.database:.2f} in PostgreSQL)" if self.database else ""
        text += f", {self.megabytes:.0f} MB" if self.megabytes else ""
        if peer:
            text += f"; {self.seconds / peer.seconds:.1f} times LiteParse, {self.cpu / peer.cpu:.1f} in CPU"
        return text


def pdf_invoices(folder: Path, count: int) -> None:
    from ops.demo.samples import LAYOUT_NAMES, generate_invoice

    for number in range(count):
        layout = LAYOUT_NAMES[number % len(LAYOUT_NAMES)]
        sample = generate_invoice(lines=LINES_EACH, layout=layout, seed=number)
        (folder / f"{number:06}.pdf").write_bytes(sample.data)


def short_documents(folder: Path, count: int) -> None:
    from ops.launch.platform import Platform

    os.environ["AUSLESE_HOME"] = str(folder.parent / "unused-home")
    Platform()
    for name, text in load_site.invoices(count, "INV").items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)


def sheet(folder: Path, count: int) -> None:
    from openpyxl import Workbook

    book = Workbook(write_only=True)
    page = book.create_sheet("Bookings")
    page.append(["Number", "Date", "Description", "Quantity", "Amount"])
    for number in range(count):
        day = f"2025-{number % 12 + 1:02}-{number % 28 + 1:02}"
        page.append([f"B-{number:06}", day, f"Article {number % 977}", number % 9 + 1, number % 9973 / 4 + 1])
    book.save(folder / "bookings.xlsx")


def made(scratch: Path, maker: Callable[[Path, int], None], count: int) -> Path:
    folder = scratch / f"{maker.__name__}-{count}"
    if not folder.exists():
        folder.mkdir(parents=True)
        subprocess.run([sys.executable, "-c", _MAKE, maker.__name__, folder, str(count)], check=True)
    return folder


def files_in(folder: Path) -> list[Path]:
    return sorted(folder.rglob("*.pdf"))


def read_by_peer(python: str | None, folder: Path) -> Cost | None:
    if python is None:
        return None
    code = PEER.format(name="liteparse", reading=PEERS["liteparse"][0])
    done = subprocess.run([python, "-c", code, *files_in(folder)], capture_output=True, check=True)
    cpu, seconds = json.loads(done.stdout.splitlines()[-1])
    report(f"LiteParse's bare reading: {(cost := Cost(seconds, cpu)).beside(None)}")
    return cost


@contextmanager
def empty_home(*, running: bool = True) -> Iterator[Stack]:
    with tempfile.TemporaryDirectory() as home:
        stack = Stack(home, env=ENVIRONMENT, keep_services=running, durable=True)
        copy_migrated_database(stack.home)
        with stack:
            yield stack


def command(stack: Stack, *arguments: object) -> tuple[Cost, str]:
    """The memory is that of its largest process."""
    database = stack.pid("postgres")
    before, began = cpu_seconds(database) if database else 0, time.perf_counter()
    with tempfile.TemporaryFile("w+") as errors:
        process = stack.start(*arguments, stderr=errors)
        output = process.stdout.read()
        _pid, status, usage = os.wait4(process.pid, 0)
        errors.seek(0)
        assert status == 0, errors.read()[-3000:]
    seconds, spent = time.perf_counter() - began, cpu_seconds(database) - before if database else 0
    return Cost(seconds, usage.ru_utime + usage.ru_stime + spent, spent, usage.ru_maxrss / 1024), output


def extract(stack: Stack, folder: Path, rows: int, columns: str = COLUMNS, request: str = "") -> Cost:
    asked = request or "List every line item", "--columns", columns, "--format", "csv"
    cost, output = command(stack, "extract", folder, *asked)
    found = sum(1 for _row in csv.reader(io.StringIO(output))) - 1
    assert found >= rows, f"{found} of {rows} rows"
    return cost


def measure_start(scratch: Path) -> None:
    """The best of three. Each `extract` starts and stops its database."""
    folder = made(scratch, pdf_invoices, 8)
    with empty_home(running=False) as stack:
        extract(stack, folder, 8 * LINES_EACH)
        reads = [command(stack, "read", folder / "000000.pdf")[0] for _ in range(3)]
        extracts = [extract(stack, folder, 8 * LINES_EACH) for _ in range(3)]
    for name, costs in ("`read` of one page", reads), ("`extract` of 8 kept documents", extracts):
        report(f"{name}: {min(costs, key=lambda cost: cost.seconds).beside(None)}")


def measure_extract(folder: Path, count: int, peer: Cost | None) -> None:
    with empty_home() as stack:
        report(
            f"{count} invoices through `extract`: {extract(stack, folder, count * LINES_EACH).beside(peer)}"
        )
        again = extract(stack, folder, count * LINES_EACH, f"{COLUMNS},Quantity")
        report(f"  The same with one more column: {again.beside(peer)}")


@contextmanager
def _served(running: Site, name: str, peer: Cost | None) -> Iterator[None]:
    before, began = running.cpu(), time.perf_counter()
    yield
    spent = {part: now - before[part] for part, now in running.cpu().items()}
    cost = Cost(time.perf_counter() - began, sum(spent.values()), spent["PostgreSQL"])
    report(f"{name}: {cost.beside(peer)}")


def _wait(running: Site) -> None:
    open_jobs = "SELECT 1 FROM jobs_job WHERE state IN ('queued', 'running') LIMIT 1"
    while running.owner.execute(open_jobs).fetchone():
        time.sleep(0.05)


def _upload(running: Site, member: Any, collection: str, files: list[Path]) -> None:
    from django.conf import settings
    from django.urls import reverse

    numbered = list(enumerate(files))
    cookie, token = running.cookie(member), "t" * 32
    cookies = {cookie["name"]: cookie["value"], settings.CSRF_COOKIE_NAME: token}
    with httpx2.Client(base_url=running.stack.url, cookies=cookies, timeout=120, trust_env=False) as client:
        for first in range(0, len(files), UPLOADED_AT_ONCE):
            sent = [
                ("file", (f"{n}.pdf", file.read_bytes())) for n, file in numbered[first:][:UPLOADED_AT_ONCE]
            ]
            url = reverse("knowledge:upload", args=[collection])
            reply = client.post(url, files=sent, headers={"X-CSRFToken": token})
            assert reply.json() == {"stored": len(sent), "refused": []}


@contextmanager
def _new_collection(running: Site, name: str) -> Iterator[Any]:
    """Inside a tenant of its own. Gives the member."""
    from tests.support.factories import make_collection

    member = running.member(name, 0)
    with running.inside(member):
        make_collection(member, name=name)
        yield member


def measure_chat(running: Site, folder: Path, count: int, peer: Cost | None) -> None:
    from extraction.pipeline.visible_rows import findings_of
    from knowledge.scope import Scope
    from tables.columns.actions import add_column
    from tables.saving import save_answer

    with _new_collection(running, "invoices") as member:
        with _served(running, f"{count} invoices through upload and chat", peer):
            with _served(running, "  Upload, until all are searchable", peer):
                _upload(running, member, "invoices", files_in(folder))
                _wait(running)
            with _served(running, f"  “{LINES}”", peer):
                message = running.ask(member)
                _wait(running)
        findings = findings_of(message.run.pk, Scope.for_member(member))
        assert findings
        assert findings.entries().filter(row_count__gte=LINES_EACH).count() == count
        table = save_answer(actor=member, findings=findings, title="Lines")
        _wait(running)
        with _served(running, "  One more column in the saved table", peer):
            add_column(actor=member, table=table, given={"name": "Article number"})
            _wait(running)


def measure_sections(folder: Path, peer: Cost | None) -> None:
    count = len(files_in(folder))
    with empty_home() as stack:
        cost = extract(stack, folder, count, "Section,Heading", "List every section")
    report(f"{count} contracts to a table of sections: {cost.beside(peer)}")


def measure_upload(running: Site, folder: Path, peer: Cost | None) -> None:
    from knowledge.search.models import IndexedContent

    files = files_in(folder)
    with _new_collection(running, "contracts") as member:
        with _served(running, f"{len(files)} contracts from upload until all are searchable", peer):
            _upload(running, member, "contracts", files)
            _wait(running)
        assert IndexedContent.objects.count() == len({file.read_bytes() for file in files})


def measure_growth(scratch: Path, most: int) -> None:
    costs = []
    for count in most // 10, most:
        with empty_home() as stack:
            costs.append(extract(stack, made(scratch, short_documents, count), 3 * count))
        report(f"{count} short documents through `extract`: {costs[-1].beside(None)}")
    few, many = costs
    report(f"  {many.seconds / few.seconds:.1f} times the time, {many.cpu / few.cpu:.1f} times the CPU")


def measure_sheet(scratch: Path, rows: int) -> None:
    with empty_home() as stack:
        columns = "Number,Date,Description,Quantity,Amount"
        cost = extract(stack, made(scratch, sheet, rows), rows, columns, "All rows")
    report(f"A sheet of {rows} rows through `extract`: {cost.beside(None)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", metavar="PYTHON", help="of an environment with liteparse")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--contracts", type=Path, metavar="FOLDER", help="of PDFs; else they are left out")
    parser.add_argument("--invoices", type=int, default=1000)
    parser.add_argument("--documents", type=int, default=100_000, help="compared with a tenth of them")
    parser.add_argument("--rows", type=int, default=50_000)
    parser.add_argument("--files", type=Path, help="keep the generated files in this folder")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        scratch, count = options.files or Path(folder), options.invoices
        if "start" in options.only:
            measure_start(scratch)
        if "sheet" in options.only:
            measure_sheet(scratch, options.rows)
        if "growth" in options.only:
            measure_growth(scratch, options.documents)
        if "extract" in options.only:
            invoices = made(scratch, pdf_invoices, count)
            measure_extract(invoices, count, read_by_peer(options.peer, invoices))
        if contracts := options.contracts if "contracts" in options.only else None:
            measure_sections(contracts, read_by_peer(options.peer, contracts))
        if contracts or "chat" in options.only:
            invoices = made(scratch, pdf_invoices, count)
            with load_site.site(None) as running:
                running.stack.serve()
                running.finish(running.ask(running.member("warm", 20)), 20)
                if "chat" in options.only:
                    measure_chat(running, invoices, count, read_by_peer(options.peer, invoices))
                if contracts:
                    measure_upload(running, contracts, read_by_peer(options.peer, contracts))


if __name__ == "__main__":
    main()
