"""Load time and peak memory for a generated German CSV file, and the time of a grouped sum over it.

The load runs from the upload to the stored table, with the child's start. The official MCP client asks for
the sum over HTTP, from a web server in this process. It is checked against whole cents that were added up
while the file was written.
"""

import argparse
import contextlib
import random
import statistics
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Iterator
from datetime import date, timedelta
from decimal import Decimal
from pathlib import Path
from typing import Any

import psutil

from benchmarks.installation import installation

QUERY = "SELECT Region, sum(Betrag) FROM umsatz WHERE Datum >= DATE '2020-01-01' GROUP BY Region"
REGIONS = ("Nord", "Süd", "Ost", "West", "Thüringen", "Österreich")
RUNS = 9


def write_file(path: Path, rows: int) -> Counter[str]:
    chance, cents = random.Random(1), Counter[str]()
    days = [f"{date(2020, 1, 1) + timedelta(day):%d.%m.%Y}" for day in range(2000)]
    with path.open("w", encoding="cp1252", newline="\r\n") as file:
        file.write("Umsätze\n\nBeleg;Datum;Kunde;PLZ;Region;Menge;Betrag\n")
        for number in range(1, rows + 1):
            region, amount = chance.choice(REGIONS), chance.randrange(10_000_000)
            cents[region] += amount
            printed = f"{amount // 100:,}".replace(",", ".") + f",{amount % 100:02}"
            customer = f"Müller & Söhne {amount % 5000};{amount % 99_991:05}"
            file.write(f"{number};{chance.choice(days)};{customer};{region};{amount % 97};{printed}\n")
    return cents


def _children() -> list[psutil.Process]:
    found = []
    for child in psutil.Process().children():
        with contextlib.suppress(psutil.Error):
            found += [child] if "host.limited_child" in " ".join(child.cmdline()) else []
    return found


@contextlib.contextmanager
def watched() -> Iterator[dict[str, float]]:
    """The peak of this process and its limited children together, and the children's CPU time."""
    seen, done = {"bytes": 0.0, "child bytes": 0.0, "child seconds": 0.0}, threading.Event()

    def watch() -> None:
        while not done.wait(0.05):
            with contextlib.suppress(psutil.Error):
                children = _children()
                size = sum(child.memory_info().rss for child in children)
                seen["child bytes"] = max(seen["child bytes"], size)
                seen["bytes"] = max(seen["bytes"], size + psutil.Process().memory_info().rss)
                seconds = sum(sum(child.cpu_times()[:2]) for child in children)
                seen["child seconds"] = max(seen["child seconds"], seconds)

    thread = threading.Thread(target=watch)
    thread.start()
    try:
        yield seen
    finally:
        done.set()
        thread.join()


def measure(path: Path, rows: int) -> None:
    from knowledge.imports import files_under, import_files
    from tenants.isolation import in_tenant
    from tests.support.factories import drain, make_collection, make_member, make_tenant
    from tests.support.mcp_client import McpUser, data_of
    from tests.support.web import served

    cents, member = write_file(path, rows), make_member(make_tenant())
    with in_tenant(member.tenant_id):
        collection = make_collection(member, datasets=True)
        with watched() as seen:
            start = time.perf_counter()
            import_files(actor=member, collection=collection, files=files_under(path))
            drain()
            took = time.perf_counter() - start
        print(
            f"{rows} rows, {path.stat().st_size / 1e6:.0f} MB: loaded in {took:.1f} s "
            f"({seen['child seconds']:.1f} s of the child's CPU); peak {seen['bytes'] / 1e6:.0f} MB, "
            f"of which {seen['child bytes'] / 1e6:.0f} MB in the child"
        )
    arguments, times = {"collection": collection.name, "sql": QUERY}, []

    async def add_up(client: Any) -> None:
        for _ in range(RUNS):
            start = time.perf_counter()
            result = await client.call_tool("execute_sql", arguments)
            times.append(1000 * (time.perf_counter() - start))
            assert {region: Decimal(total) * 100 for region, total in data_of(result)["rows"]} == cents

    with served() as url:
        McpUser(url, member).session(add_up)
    print(
        f"Grouped sum through MCP, exact: first {times[0]:.0f} ms, median {statistics.median(times):.0f} ms"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    rows = parser.parse_args().rows
    with tempfile.TemporaryDirectory() as folder, installation():
        measure(Path(folder, "umsatz.csv"), rows)


if __name__ == "__main__":
    main()
