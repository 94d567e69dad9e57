"""Dataset collections from upload to deletion, through the tools and the REST API."""

import io
import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import openpyxl
import pytest
from django.conf import settings
from django.core.management import CommandError, call_command
from django.db import connection

from agents.tools import ToolContext, call_tool, library, offered_tools
from knowledge.contents import parsed
from knowledge.datasets.ingestion import ingest_rows
from knowledge.datasets.switch import switch_queries
from knowledge.datasets.transforms import save_transform
from knowledge.documents import delete_document
from knowledge.failures import failure_of
from knowledge.imports import import_files
from knowledge.models import Role
from knowledge.moves import move
from knowledge.scope import Scope
from knowledge.sharing import grant, restrict
from tenants.errors import Refusal
from tenants.isolation import in_tenant
from tenants.people import add_user
from tests.guards.traces import tables_holding
from tests.support.factories import as_files, document_at, drain, folder_at, make_collection, make_member
from tests.support.web import signed_in

SALES = "Kunde;Betrag\nAcme;1.000,10\nBolt;0,20\n"
SQL_TOOLS = {"list_datasets", "get_schema", "describe_table", "get_sample", "execute_sql"}
SQL_TOOLS |= {"save_transform", "reload_dataset"}


def datasets(owner, files):
    return make_collection(owner, files, name="data", datasets=True)


def upload(owner, collection, files):
    import_files(actor=owner, collection=collection, files=as_files(files))
    drain()


def use(member, tool, **arguments):
    return call_tool(
        library[tool], {"collection": "data", **arguments}, ToolContext(Scope.for_member(member))
    )


def rows(member, sql):
    result = use(member, "execute_sql", sql=sql)
    assert not result.failed, result.text
    return result.data["rows"]


def names(member):
    return [table["name"] for table in use(member, "get_schema").data["tables"]]


def reader_of(collection):
    reader = make_member(collection.tenant)
    grant(actor=None, target=collection, holder=reader, role=Role.READER)
    return reader


def post(member, route, body, **headers):
    return signed_in(member).post(
        f"/api/collections/data/{route}/", body, "application/json", headers=headers
    )


def test_a_workbook_gives_a_table_for_each_sheet_and_each_tool_shows_them(member):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for title, cells in {
        "Order Lines": [("Kunde", "Menge"), ("Acme", 3)],
        "Orte": [("Ort",), ("Ulm",)],
    }.items():
        sheet = book.create_sheet(title)
        for row in cells:
            sheet.append(row)
    book.save(file)
    datasets(member, {"book.xlsx": file.getvalue(), "sales.csv": SALES})
    (listed,) = use(member, "list_datasets").data["datasets"]
    assert listed["tables"][0] == {
        "name": "Order Lines",
        "row_count": 1,
        "file": "book.xlsx",
        "sheet": "Order Lines",
    }
    assert len(use(member, "get_schema", dataset="book.xlsx").data["tables"]) == 2
    described = use(member, "describe_table", table="SALES", sample_rows=1).data
    assert (described["columns"][1]["type"], described["rows"]) == ("DECIMAL(38,2)", [["Acme", "1000.10"]])
    assert len(use(member, "get_sample", table="sales", random=True).data["rows"]) == 2
    assert rows(member, 'SELECT Menge * Betrag FROM sales JOIN "Order Lines" USING (Kunde)') == [["3000.30"]]


def test_names_and_errors_tell_nothing_of_a_file_outside_the_scope(member):
    collection = datasets(member, {"open/sales.csv": SALES, "closed/sales.csv": "a;b\nx;1\n"})
    reader = reader_of(collection)
    restrict(actor=member, target=folder_at(collection, "closed"))
    assert (names(member), names(reader)) == (["closed_sales", "open_sales"], ["sales"])
    hidden, missing = (
        use(reader, "execute_sql", sql=f"FROM {n}").text for n in ("closed_sales", "other_sales")
    )
    assert hidden.replace("closed", "other") == missing
    assert "No access to collection 'data'" in use(make_member(member.tenant), "get_schema").text

    assert not use(member, "save_transform", table="open_sales", query="FROM open_sales").failed
    assert rows(reader, "SELECT sum(Betrag) FROM sales_clean") == [["1000.30"]]
    assert not use(member, "save_transform", table="open_sales", query="FROM open_sales, closed_sales").failed
    assert use(reader, "execute_sql", sql="FROM sales_clean").failed
    assert "closed" not in use(reader, "get_schema").text
    for tool in ("save_transform", "reload_dataset"):
        assert "Editor" in use(reader, tool, table="sales", query="FROM sales").text


def test_a_file_that_breaks_a_transform_is_loaded_and_the_break_reported(member):
    collection = datasets(member, {"sales.csv": SALES})
    assert (
        "Conversion Error"
        in use(member, "save_transform", table="sales", query="SELECT Kunde::INT FROM sales").text
    )
    use(member, "save_transform", table="sales", query="SELECT upper(Kunde) k FROM sales WHERE Betrag > 1")
    upload(member, collection, {"sales.csv": "Kunde;Preis\nNeu;5,00\n"})
    assert "Betrag" in use(member, "reload_dataset", table="sales").data["tables"][1]["problem"]
    assert rows(member, "FROM sales") == [["Neu", "5.00"]]
    upload(member, collection, {"sales.csv": "Kunde;Betrag\nNeu;5,00\n"})
    assert rows(member, "FROM sales_clean") == [["NEU"]]


def test_an_editors_header_row_and_types_hold_for_later_files_and_for_this_document_only(member):
    text = "Name;Betrag\nArt;Menge\nx;1.200\n"
    collection = datasets(member, {"one.csv": text, "two.csv": text})
    layout = {"table": "one", "header_row": "2", "column": "Menge", "type": "number_comma"}
    page = signed_in(member).post("/datasets/data/layout/", layout, follow=True)
    assert ">1200<" in page.text
    upload(member, collection, {"one.csv": text + "y;2.400\n"})
    assert rows(member, "SELECT sum(Menge) FROM one") == [[3600]]
    assert rows(member, "SELECT Betrag FROM two") == [["Menge"], ["1.200"]]


def test_an_editors_header_is_followed_to_its_row_in_the_next_version(member):
    collection = datasets(member, {"one.csv": "Liste\n\nArt;Menge\nx;1\n"})
    assert post(member, "reload", {"table": "one", "header_row": 3}).status_code == 200
    upload(member, collection, {"one.csv": "Art;Menge\nx;1\ny;2\nz;4\n"})
    assert rows(member, "SELECT sum(Menge) FROM one") == [[7]]
    assert document_at(collection, "one.csv").sheets.get().header_row == 1


def test_a_new_file_takes_no_name_from_a_table_that_is_there(member):
    collection = datasets(member, {"2024/sales.csv": SALES})
    upload(member, collection, {"2023/sales.csv": "a;b\nx;1\n", "sales.csv": "a;b\nx;2\n"})
    assert names(member) == ["2023_sales", "sales", "sales_2"]
    assert rows(member, "SELECT sum(Betrag) FROM sales") == [["1000.30"]]
    for path in ("2024/sales.csv", "sales.csv"):
        delete_document(actor=member, document=document_at(collection, path))
    assert rows(member, 'FROM "2023_sales"') == [["x", 1]]


def test_tables_keep_their_names_when_their_file_gains_a_sheet_or_a_table(member):
    def workbook(**sheets):
        book, file = openpyxl.Workbook(write_only=True), io.BytesIO()
        for title, cells in sheets.items():
            sheet = book.create_sheet(title)
            for row in cells:
                sheet.append(row)
        book.save(file)
        return file.getvalue()

    sales, costs = [("Kunde", "Betrag"), ("a", 1), ("b", 2)], [("Lieferant", "Kosten"), ("c", 4), ("d", 5)]
    collection = datasets(member, {"sales.xlsx": workbook(First=sales)})
    upload(member, collection, {"sales.xlsx": workbook(First=[*costs, (), *sales], Other=costs)})
    assert names(member) == ["sales", "sales_2", "Other"]
    assert post(member, "reload", {"table": "sales", "header_row": 5}).status_code == 200
    assert rows(member, "SELECT sum(Betrag), (SELECT sum(Kosten) FROM sales_2) FROM sales") == [[3, 9]]


def test_the_same_bytes_are_a_document_there_and_a_table_here(member):
    papers = make_collection(member, {"sales.csv": SALES})
    collection = datasets(member, {"sales.csv": SALES, "letter.pdf": b"%PDF-1.4"})
    assert "Acme" in parsed(document_at(papers, "sales.csv")).text
    assert rows(member, "SELECT count(*) FROM sales") == [[2]]
    assert "CSV, XLSX" in failure_of(document_at(collection, "letter.pdf").content)
    with pytest.raises(Refusal, match="Nothing moves"):
        move(
            actor=member,
            target=document_at(collection, "sales.csv"),
            into=folder_at(papers, ""),
            name="b.csv",
        )
    with pytest.raises(CommandError, match="is a document collection"):
        call_command("ingest", __file__, "--datasets", tenant=member.tenant.slug, collection=papers.name)


def test_a_deleted_file_leaves_no_table_row_or_file(member, django_capture_on_commit_callbacks):
    with django_capture_on_commit_callbacks(execute=True):
        collection = datasets(member, {"a.csv": "name;n\nwombatcliff;1\n"})
        post(member, "rows", {"table": "a", "rows": [{"name": "wombatcliff"}]}, **{"Idempotency-Key": "k"})
        assert not use(member, "reload_dataset", table="a").failed
        assert tables_holding("wombatcliff") == ["datasets_batch", "datasets_load"]
        delete_document(actor=member, document=document_at(collection, "a.csv"))
    assert tables_holding("wombatcliff") == []
    assert list(Path(settings.MEDIA_ROOT, str(member.tenant_id)).iterdir()) == []


def test_the_switch_takes_every_sql_tool_away(member):
    datasets(member, {})
    assert {tool.name for tool in offered_tools()} >= SQL_TOOLS
    switch_queries(actor=add_user(email="root@example.com", sysadmin=True), enabled=False)
    assert not {tool.name for tool in offered_tools()} & SQL_TOOLS
    assert use(member, "list_datasets").failed
    assert post(member, "query", {"sql": "SELECT 1"}).status_code == 403


def test_a_refusal_can_quote_half_of_a_surrogate_pair(member):
    datasets(member, {"sales.csv": SALES})
    refused = post(member, "rows", r'{"table": "new", "types": {"n": "a\ud800"}, "rows": []}')
    assert (refused.status_code, list(refused.json()["fields"])) == (400, ["types.n"])


def test_rows_are_appended_and_replaced_whole_and_once(member):
    collection, key = datasets(member, {"sales.csv": SALES}), {"Idempotency-Key": "first"}
    body = '{"table": "sales", "rows": [{"Kunde": "Cord", "Betrag": 12345678901234567.005}]}'
    assert [post(member, "rows", body, **key).json()["repeated"] for _ in range(2)] == [False, True]
    assert post(member, "rows", body.replace("Cord", "Dorn"), **key).status_code == 409
    for wrong in ({"Betrag": "1,5"}, {"Preis": 1}, {"Kunde": {}}):
        refused = post(member, "rows", {"table": "sales", "mode": "replace", "rows": [{"Betrag": 1}, wrong]})
        assert refused.json()["detail"].startswith("Row 2")
    assert post(reader_of(collection), "rows", body).status_code == 403
    summed = post(member, "query", {"sql": "SELECT count(*), sum(Betrag) FROM sales"}).json()
    assert summed["rows"] == [[3, "12345678901235567.305"]]
    post(member, "rows", {"table": "sales", "mode": "replace", "rows": [{"kunde": "Eck"}]})
    use(member, "reload_dataset", table="sales")
    assert rows(member, "FROM sales") == [["Eck", None]]


def test_a_new_table_comes_with_a_document_or_not_at_all(member):
    datasets(member, {})
    body = {"table": "events", "types": {"day": "date"}, "rows": [{"day": "31.01.2025", "n": 1, "id": "007"}]}
    assert post(member, "rows", body).status_code == 400
    assert not Scope.for_member(member).documents().exists()
    assert post(member, "rows", json.dumps(body).replace("31.01.2025", "2025-01-31")).json()["row_count"] == 1
    assert not use(member, "reload_dataset", table="events").failed
    assert rows(member, "SELECT month(day), n + 1, id FROM events") == [[1, 2, "007"]]


@pytest.mark.django_db(transaction=True)
def test_calls_at_the_same_time_write_each_key_once(member):
    collection = datasets(member, {})

    def send(number):
        try:
            with in_tenant(member.tenant_id):
                ingest_rows(
                    actor=member, collection=collection, table="t", rows=[{"n": number}], key=str(number)
                )
        finally:
            connection.close()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(send, [1, 1, 2, 2]))
    assert rows(member, "SELECT n FROM t ORDER BY n") == [[1], [2]]


@pytest.mark.parametrize("file_first", [False, True])
def test_a_view_and_a_file_of_its_name_leave_the_name_to_the_earlier_one(member, file_first):
    collection, rival = datasets(member, {"sales.csv": SALES}), {"sales_clean.csv": "Zahl;Text\n7;a\n"}
    upload(member, collection, rival if file_first else {})
    scope = Scope.for_member(member)
    view = save_transform(scope=scope, collection=collection, table="sales", query="SELECT 1 AS Zahl")
    upload(member, collection, {} if file_first else rival)
    assert view == ("sales_clean_2" if file_first else "sales_clean")
    found = [rows(member, f"SELECT Zahl FROM {name}")[0][0] for name in ("sales_clean", "sales_clean_2")]
    assert found == ([7, 1] if file_first else [1, 7])


def test_a_sum_across_currencies_is_sent_back(member):
    costs = "Text;Menge;Betrag;Währung;Betrag EUR\nBahn;1;2,00;EUR;2,00\nHotel;2;3,50;CHF;3,70\n"
    collection = datasets(member, {"costs.csv": costs})
    save_transform(scope=Scope.for_member(member), collection=collection, table="costs", query="FROM costs")
    for table in ("costs", "costs_clean"):
        refused = use(member, "execute_sql", sql=f"SELECT sum(Betrag) FROM {table}")
        assert (refused.failed, "filter by “Währung”" in refused.text) == (True, True)
    assert rows(member, "SELECT sum(Betrag) FROM costs GROUP BY Währung ORDER BY 1") == [["2.00"], ["3.50"]]
    assert rows(member, 'SELECT sum(Menge), sum("Betrag EUR") FROM costs') == [[3, "5.70"]]
