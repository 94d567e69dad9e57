"""Times a generated quarter's payments through the command, the page, REST and MCP.

    python -m benchmarks.quarters.interfaces [--seed 1] [--rows 50000]

Both sides are CSV files. The command's result is compared with the right answer.
"""

import csv
import json
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import httpx2

from benchmarks.load_site import Site, arguments, report, site
from benchmarks.quarters.payments import payments
from benchmarks.quarters.quarter import Quarter
from benchmarks.quarters.scores import score
from tables.matching.engine.items import Group, Item, Outcome

_FILES = {
    "left": ("items.csv", ["Rechnungsnummer", "Kreditor", "Belegdatum", "Offener Betrag", "Währung"]),
    "right": ("bank.csv", ["Verwendungszweck", "Zahlungspartner", "Buchungstag", "Betrag", "Währung"]),
}


def _write(path: Path, header: list[str], items: Iterable[Item]) -> None:
    path.parent.mkdir()
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, delimiter=";")
        writer.writerow(header)
        for item in items:
            amount = f"{item.amount:.2f}".replace(".", ",")
            writer.writerow(
                [item.number or item.text, item.party, f"{item.day:%d.%m.%Y}", amount, item.currency]
            )


@contextmanager
def _timed(name: str) -> Iterator[None]:
    began = time.perf_counter()
    yield
    report(f"{name}: {time.perf_counter() - began:.2f} s")


def _scored(quarter: Quarter, result: dict[str, Any]) -> str:
    def items(group: dict[str, Any], side: str) -> list[Item]:
        return [getattr(quarter, side)[int(row["key"].partition("-")[2])] for row in group[side]]

    groups = [Group(g["status"], items(g, "left"), items(g, "right"), []) for g in result["groups"]]
    return str(score(quarter, Outcome(groups, [], [], {})))


def _command(running: Site, quarter: Quarter, folder: Path) -> None:
    words = ["match", str(folder / "left"), str(folder / "right"), "--kind", "payments"]
    for name in ("The command, with new files", "The command again"):
        with _timed(name):
            running.stack.run(*words, "--output", str(folder / "result.json"), timeout=900)
    report(_scored(quarter, json.loads((folder / "result.json").read_bytes())))


def _server(running: Site, folder: Path) -> None:
    from accounts.keys import add_key
    from tests.support.factories import make_member, make_tenant

    member = make_member(make_tenant(f"books-{time.time_ns()}"))
    with running.inside(member):
        files = {f"{side}/{name}": (folder / side / name).read_text() for side, (name, _) in _FILES.items()}
        running.upload(member, files, "books")
        key = add_key(actor=member, member=member, name="benchmark")[1]
    cookie, headers = running.cookie(member), {"Authorization": f"Bearer {key}"}
    pages = httpx2.Client(base_url=running.stack.url, cookies={cookie["name"]: cookie["value"]}, timeout=600)
    api = httpx2.Client(base_url=f"{running.stack.url}/api/", headers=headers, timeout=600)
    with _timed("Reading both files into tables"):
        while api.get("documents/?state=importing").json()["count"]:
            time.sleep(0.2)
        sides = {side: {"place": f"books/{side}"} for side in _FILES}
        match = api.post("matches/", json={"kind": "payments", **sides}).raise_for_status().json()
        while any(api.get(f"tables/{match[f'{side}_table']}/").json()["pending"] for side in _FILES):
            time.sleep(0.2)
    page, route = f"/tables/matches/{match['id']}/", f"matches/{match['id']}/"
    for name, query in (("first", ""), ("next", "?page=2"), ("searched", "?q=logistik")):
        with _timed(f"The page, {name}"):
            pages.get(page + query).raise_for_status()
    with _timed("REST, 100 groups"):
        group = api.get(f"{route}result/?only=suggested&limit=100").raise_for_status().json()["groups"][0]
    with _timed("A decision, and the page after it"):
        keys = {side: [row["key"] for row in group[side]] for side in _FILES}
        api.post(f"{route}decisions/", json=keys).raise_for_status()
        pages.get(page).raise_for_status()
    with _timed("MCP"):
        given = {"kind": "payments", **{side: match[f"{side}_table"] for side in _FILES}}
        call = {"method": "tools/call", "params": {"name": "match_tables", "arguments": given}}
        accept = {"Accept": "application/json, text/event-stream"}
        reply = api.post(f"{running.stack.url}/mcp", json={"jsonrpc": "2.0", "id": 1, **call}, headers=accept)
        assert "next_offset" in reply.text, reply.text[:300]
    for name, rest in (("REST, everything", "result/"), ("XLSX", "export/xlsx/")):
        with _timed(name):
            api.get(route + rest).raise_for_status()


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--rows", type=int, default=50_000)
    options = parser.parse_args()
    quarter = payments(options.seed, options.rows)
    with tempfile.TemporaryDirectory() as scratch, site(options.home) as running:
        for side, (name, header) in _FILES.items():
            _write(Path(scratch, side, name), header, getattr(quarter, side))
        _command(running, quarter, Path(scratch))
        running.stack.serve()
        _server(running, Path(scratch))


if __name__ == "__main__":
    main()
