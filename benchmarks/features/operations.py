"""What is timed, by area."""

import re
import tempfile
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from benchmarks.features.clients import Clients
from benchmarks.load_site import LINES
from tests.support.model_server import call

if TYPE_CHECKING:
    from benchmarks.features.company import Company


def _script(company: "Company", respond: Callable[[Any], Any]) -> None:
    assert company.running.model
    company.running.model.respond = respond


def _ask(by: Clients, name: str, profile: str, text: str) -> tuple[str, str]:
    """Through the page, /v1 and REST. Gives the thread and the answer of the last."""
    by.page(name, f"/threads/new/{uuid.uuid4()}/", {"profile": profile, "text": text})
    by.v1(name, profile, text)
    answer = by.rest(name, "threads/", {"profile": profile, "text": text})
    ended = by.rest(f"{name}: its state", f"answers/{answer['id']}/")
    assert ended["state"] == "done", ended
    by.page(f"{name}: its thread", f"/threads/{answer['thread']}/")
    return answer["thread"], answer["id"]


def library(company: "Company", by: Clients) -> None:
    name = company.library.name
    for title, page, route in (
        ("Collections", "", "collections/"),
        ("Folders", f"collections/{name}/", f"folders/?collection={name}"),
        ("Documents by name", f"collections/{name}/?q=77", f"documents/?collection={name}&q=77"),
    ):
        by.page(title, f"/knowledge/{page}")
        by.rest(title, route)
    by.mcp("Collections", "list_collections")
    by.page("Start page", "/")
    by.page("New table: the form", "/tables/new/")
    by.page("New match: the form", "/tables/matches/new/")
    document = by.rest("Documents", "documents/")["results"][0]["id"]
    by.page("Moving a document: the form", f"/knowledge/documents/{document}/move/")
    by.page("Who can read a document", f"/knowledge/documents/{document}/access/")
    by.page("Upload of a file", f"/knowledge/collections/{name}/upload/", {}, {"file": ("a.txt", b"A note")})
    upload = {"data": {"collection": name}, "files": {"file": ("b.txt", b"Another note")}}
    by.rest("Upload of a file", "documents/", method="POST", **upload)
    by.mcp("A document by its path", "find_content_by_source", collection=name, source="b.txt")
    by.mcp("Documents by metadata", "find_content_by_metadata", collection=name, filter={"type": "txt"})


def search(company: "Company", by: Clients) -> None:
    name, words = company.invoices.name, "Lamp 3"
    by.page("Search", f"/search/?q={words}")
    hit = by.rest("Search", f"search/?q={words}")["results"][0]
    by.mcp("Search", "search_content", collection=name, query=words, searchMode="keyword")
    by.command("Search", "search", "--tenant", company.slug, "--collection", name, words)
    by.page("A document in the viewer", f"/documents/{hit['document']}/")
    _script(company, lambda request: {"verdicts": []} if request.schema_name else "It costs 10.00 [1].")
    _ask(by, "Chat answer", company.profile("answers", "document-answers").slug, words)


def workflows(company: "Company", by: Clients) -> None:
    from tests.support.workflows import list_loop, listing, workflow_profile
    from workflows.definition import ReportStep

    items = {"entries": [f"Item {number}" for number in range(max(1, company.size // 2000))]}
    _script(company, lambda request: items if request.schema_name else "Answered.")
    steps = listing(), list_loop(parallelism=10, max_items=500), ReportStep(id="report")
    _thread, answer = _ask(by, "Workflow", workflow_profile(*steps).slug, "Go")
    by.page("Workflow: its steps", f"/workflows/runs/{answer}/")
    by.rest("Workflow: its steps", f"answers/{answer}/workflow/")
    by.rest("Workflow: its report", f"answers/{answer}/report/docx/")


def answers(company: "Company", by: Clients) -> None:
    """A table that is really read. The first request reads the invoices, and the others reuse that."""
    columns = [{"name": "Description"}, {"name": "Amount", "type": "number"}]
    _script(company, lambda request: call("select", unit="record", record="invoice line", columns=columns))
    profile = company.profile("lines").slug
    thread, answer = _ask(by, "Extraction", profile, LINES)
    by.mcp("Extraction", "extract_table", collection="invoices", request=LINES, profile=profile)
    by.rest("Extraction: its rows", f"answers/{answer}/table/")
    by.rest("Extraction: SQL as a follow-up", f"threads/{thread}/answers/", {"text": "SELECT * FROM result"})
    by.page("Saving an answer", f"/tables/from/{answer}/", {"title": "First"})
    pk = by.rest("Saving an answer", "tables/", {"answer": answer, "title": "Second"})["id"]
    by.rest("Invoices: accepting what is proved", f"tables/{pk}/edits/accept-proved/", {})
    by.rest("Invoices: hand-over with the files", f"tables/{pk}/export/zip/")
    by.page("Comparing models: the estimate", f"/tables/{pk}/evaluations/")
    number = by.rest("Comparing models", f"tables/{pk}/evaluations/", {"models": ["none"]})["id"]
    by.page("Comparing models: the result", f"/tables/{pk}/evaluations/{number}/")
    by.rest("Comparing models: the result", f"tables/{pk}/evaluations/{number}/")
    by.command("Comparing models", "evaluate", "--tenant", company.slug, "--model", "none", "--yes", pk)


def datasets(company: "Company", by: Clients) -> None:
    lines = (
        f"Seller {n % 90};{n * company.seed % 9973},50;2026-03-{n % 28 + 1:02}" for n in range(company.size)
    )
    file = {"file": ("sales.csv", "\n".join(["Seller;Amount;Day", *lines]).encode())}
    name = by.rest("A new collection", "collections/", {"title": "sales", "datasets": True})["name"]
    by.page("Dataset: upload", f"/knowledge/collections/{name}/upload/", {}, file)
    sql = 'SELECT "Seller", sum("Amount") FROM sales GROUP BY 1'
    by.rest("Dataset: SQL", f"collections/{name}/query/", {"sql": sql})
    by.mcp("Dataset: SQL", "execute_sql", collection=name, sql=sql)
    by.page("Dataset: a question", f"/tables/datasets/{name}/ask/?table=sales", {"text": "sum per seller"})
    by.page("Dataset: schema", f"/datasets/{name}/")
    by.mcp("Dataset: schema", "describe_table", collection=name, table="sales")


def _table(company: "Company") -> tuple[str, str, list[str]]:
    """Its page, its route and the keys of some rows."""
    table = company.table
    assert table.extraction
    entries = table.extraction.entries.order_by("pk").values_list("pk", flat=True)[:4]
    return f"/tables/{table.pk}/", f"tables/{table.pk}/", [f"{entry}-0" for entry in entries]


def table(company: "Company", by: Clients) -> None:
    page, route, keys = _table(company)
    by.page("Table: opening", page)
    by.mcp("Table: opening", "read_table", table=company.table.pk)
    by.page("Table: sorted and filtered", f"{page}rows/?sort=2&q=lamp&bare")
    by.page("Tables", "/tables/")
    by.rest("Tables", "tables/")
    by.mcp("Tables", "list_tables")
    for title, path in (("progress", "progress/"), ("documents", "documents/"), ("sharing", "share/")):
        by.page(f"Table: {title}", page + path)
    by.page("Table: a correction", f"{page}correct/", {"row": keys[0], "column": "Amount", "value": "7"})
    cell = {"row": keys[1], "column": "Amount"}
    by.rest("Table: a correction", f"{route}edits/correct/", cell | {"value": "7"})
    by.rest("Table: a comment", f"{route}comments/", cell | {"text": "Why?"})
    by.page("Table: checking a row", f"{page}decide/", {"action": "check", "rows": f'{{"{keys[2]}": ""}}'})
    for title in ("history", "remarks"):
        by.page(f"Table: {title}", f"{page}{title}/")
        by.rest(f"Table: {title}", f"{route}{title}/")
    by.page("Table: a question", f"{page}ask/", {"text": "sum per seller and month"})
    sql = 'SELECT "Seller", currency, sum("Amount") FROM {} GROUP BY 1, 2'
    by.rest("Table: SQL", f"{route}query/", {"sql": sql.format("result")})
    by.mcp("Table: SQL", "query_tables", sql=sql.format(f"table_{company.table.pk}"))


def exports(company: "Company", by: Clients) -> None:
    page, route, _keys = _table(company)
    by.page("Table: XLSX", f"{page}table.xlsx")
    by.rest("Table: CSV", f"{route}export/csv/")
    by.rest("Table: JSON", f"{route}rows/")


def sign_off(company: "Company", by: Clients) -> None:
    page, route, keys = _table(company)
    by.page("Sign-off: the proposal", f"{page}versions/")
    by.rest("Sign-off", f"{route}sign-off/", {})
    by.rest("Sign-off: a later rejection", f"{route}edits/reject/", {"row": keys[3]})
    by.page("Version: opening", f"{page}versions/1/")
    by.rest("Version: opening", f"{route}versions/1/")
    by.page("Version: changes", f"{page}versions/1/changes/")
    by.rest("Version: hand-over", f"{route}export/zip/?version=1")


def deadlines(company: "Company", by: Clients) -> None:
    page, route, _keys = _table(company)
    by.rest("Formula: a new column", f"{route}columns/", {"name": "Due", "formula": "[Date] + 30 days"})
    by.page("Formula: the table after it", page)
    by.rest("Deadlines: the calendar", f"{route}calendar/?column=Due")
    by.page("Deadlines: the reminder's form", f"{page}reminder/?column=Due")
    by.rest("Formula: sign-off with it", f"{route}sign-off/", {})


def matching(company: "Company", by: Clients) -> None:
    sides = {side: table.pk for side, table in company.ledgers.items()}
    given = {"kind": "payments", **{side: {"table": pk} for side, pk in sides.items()}}
    pk = by.rest("Match: creating", "matches/", given)["id"]
    page, route = f"/tables/matches/{pk}/", f"matches/{pk}/"
    by.page("Match: opening", page)
    by.page("Match: a search", f"{page}?q=logistik")
    shown = by.page("Match: the suggestions", f"{page}?show=suggested")
    for title, action in (("accepting", "accept"), ("accepting another", "accept"), ("splitting", "split")):
        name = re.findall(f'"{action}": "(.+?)"', shown)[0]
        shown = by.page(f"Match: {title}", f"{page}decide/", {action: name, "show": "suggested"})
    group = by.rest("Match: 100 groups", f"{route}result/?only=suggested&limit=100")["groups"][0]
    by.mcp("Match: 100 groups", "match_tables", kind="payments", **sides)
    keys = {side: [row["key"] for row in group[side]] for side in sides}
    decision = by.rest("Match: accepting", f"{route}decisions/", keys)["id"]
    by.page("Match: opening after that", page)
    by.page("Match: undoing", f"{page}decide/", {"undo": decision})
    by.rest("Match: all groups", f"{route}result/")
    by.page("Match: XLSX", f"{page}match.xlsx")
    by.rest("Match: CSV", f"{route}export/csv/")
    cell = {"row": keys["right"][0], "column": "Betrag", "value": "7"}
    by.rest("Match: correcting a side", f"tables/{sides['right']}/edits/correct/", cell)
    by.page("Match: opening after a correction", page)


def administration(company: "Company", by: Clients) -> None:
    company.add_people_and_logs()
    for title, page, route in (
        ("Audit log", "audit/", "audit/"),
        ("Audit log: a search", "audit/?q=person-7", "audit/?q=person-7"),
        ("Usage", "usage/", "usage/"),
        ("Members", "tenants/member/", "members/"),
        ("Groups", "tenants/group/", "groups/"),
        ("Profiles", "agents/profile/", "profiles/"),
        ("Grants", "grants/", "grants/"),
        ("Ratings", "ratings/", "ratings/"),
    ):
        by.page(title, f"/admin/{page}")
        by.rest(title, f"admin/{route}")
    by.page("Admin's start page", "/admin/")
    by.page("Threads: a search", "/threads/?q=Question")
    by.rest("Threads: a search", "threads/?q=Question")
    with tempfile.TemporaryDirectory() as folder:
        by.command("Backup", "backup", Path(folder, "backup"))


AREAS: dict[str, Callable[["Company", Clients], None]] = {
    area.__name__: area
    for area in (
        *(library, search, workflows, answers, datasets, table, exports),
        *(sign_off, deadlines, matching, administration),
    )
}
