import json
from decimal import Decimal

import pytest

from agents.tools import ToolContext, call_tool, library
from extraction.models import Row
from extraction.plan import Column
from knowledge.datasets.query_runner import run_query
from knowledge.models import Role
from knowledge.scope import Scope
from knowledge.sharing import grant, restrict
from tables.queries.sql_tables import ExtractionTables
from tables.results import edit_actions
from tables.results.changes import changed
from tables.results.labels import row_remarks
from tables.results.locales import formats_of
from tables.results.stored_listing import current_listing
from tenants.errors import NotAvailable
from tests.support.asking import invoice
from tests.support.factories import document_at, drain, make_collection, make_member
from tests.support.following import PLAN, findings, made, rows
from tests.support.web import signed_in

SUMS = "SELECT currency, sum(Amount) FROM {} GROUP BY 1 ORDER BY 1"
EN = formats_of("en")


def use(scope, name, **arguments):
    return call_tool(library[name], arguments, ToolContext(scope))


def post(member, url, **body):
    return signed_in(member).post(f"/api/{url}", body, content_type="application/json")


def test_sums_and_remarks_in_sql_are_the_tables_own(member):
    files = {
        "a.md": invoice("Cable", "Plug", "Fuse", "Tape", "Wire"),
        "b.md": invoice("Desk", "Shelf").replace("Invoice", "Credit note"),
        "c.md": invoice("Lamp", "Bulb").replace("EUR", "USD"),
    }
    total = Column(name="Subtotal", type="number", per_document=True)
    plan = PLAN.model_copy(update={"columns": [*PLAN.columns, total]})
    table = made(member, make_collection(member, files | {"copy.md": files["c.md"]}), plan)
    stored = {row.record_data["cells"]["Description"]["value"]: row for row in Row.objects.all()}
    stored["Fuse"].record_data["match"] = "uncertain"
    stored["Tape"].record_data["cells"]["Amount"]["verified"] = False
    stored["Cable"].record_data["cells"]["Subtotal"]["verified"] = False
    stored["Wire"].record_data["cells"]["Amount"]["value"] = "on request"
    Row.objects.bulk_update(stored.values(), ["record_data"])
    changed(table)
    place = {"actor": member, "findings": findings(member, table)}
    named = {row.cells["Description"].value: row for row in reversed(rows(member, table))}
    edit_actions.correct_cell(**place, row=named["Plug"], column=PLAN.columns[-1], text="0.125", formats=EN)
    edit_actions.reject_rows(**place, keys=[named["Bulb"].key])
    edit_actions.check_rows(**place, keys=[named["Desk"].key])

    tables, own = (
        ExtractionTables(findings(member, table)),
        current_listing(findings(member, table)).sums.sums,
    )
    assert [each.certain for each in own if each.column.name == "Amount"] == [Decimal("-9.875"), 10]
    for each in own:
        sql = f"SELECT coalesce(sum({each.column.name}), 0) FROM {{}} WHERE currency = '{each.currency}'"
        assert tables.run(sql.format("result"), 1).rows == [[each.certain]]
        everything = tables.run(sql.format("result_with_uncertain"), 1)
        assert everything.rows == [[each.certain + (each.uncertain or 0)]]
    assert "Values in “Amount” that do not fit its type, and count as NULL: 1." in everything.notes
    found = tables.run("SELECT Description, remarks FROM result_with_uncertain", 100).rows
    assert len(found) == tables.row_count(certain=False) == tables.row_count(certain=True) + 1 == 8
    assert dict(found) == {
        row.cells["Description"].value: " ".join([*row_remarks(row, plan.columns, EN), *row.document.notes])
        or None
        for row in reversed(rows(member, table))
        if not row.rejected
    }


def test_tools_need_a_role_and_keep_to_the_callers_scope(member, tenant, collection, table):
    other, name = make_member(tenant), f"table_{table.pk}"
    grant(actor=None, target=collection, holder=other, role=Role.READER)
    restrict(actor=None, target=document_at(collection, "d.md"))
    scope = Scope.for_member(other)
    assert use(scope, "list_tables").data == {"tables": []}
    assert use(scope, "read_table", table=table.pk).failed
    refused, missing = (
        use(scope, "query_tables", sql=f"FROM {each}").text for each in (name, "table_999999")
    )
    assert refused == missing.replace("table_999999", name)
    table.grants.create(member=other, role="reader")
    assert [each["name"] for each in use(scope, "list_tables").data["tables"]] == [name]
    assert use(scope, "query_tables", sql=SUMS.format(name)).data["rows"] == [
        ["EUR", "30.00"],
        ["USD", "10.00"],
    ]
    assert "different currencies" in use(scope, "query_tables", sql=f"SELECT sum(Amount) FROM {name}").text

    narrow = scope.narrow(path_filter="a.md")
    assert use(narrow, "query_tables", sql=SUMS.format(name)).data["rows"] == [["EUR", "20.00"]]
    first = json.loads(use(narrow, "read_table", table=table.pk, limit=1).text)
    assert [first["rows"][0][0], first["next_offset"], first["sums"][-1]["value"]] == ["Cable", 1, "20.00"]
    assert use(narrow, "read_table", table=table.pk, offset=1).data["next_offset"] is None
    assert use(scope.narrow(collections=[]), "list_tables").data == {"tables": []}


def test_a_saved_table_joins_a_dataset_of_any_collection_in_scope(member, collection, table):
    budgets = make_collection(
        member, {"plan.csv": "item;budget\nDesk;25\n"}, name="cost-centres", datasets=True
    )
    sql = f'SELECT item, budget - Amount FROM table_{table.pk} JOIN "Cost-Centres".plan ON item = Description'
    scope = Scope.for_member(member)
    for home in (None, collection, budgets):
        assert run_query(scope, home, sql).rows == [["Desk", 15]]
    answer = post(member, f"tables/{table.pk}/query/", sql=sql.replace(f"table_{table.pk}", "result"))
    assert answer.json()["rows"] == [["Desk", "15.00"]]
    with pytest.raises(NotAvailable):
        run_query(scope.narrow(collections=[collection.pk]), None, sql)


def test_rest_answers_a_question_and_says_what_is_wrong(member, table):
    url = f"tables/{table.pk}/query/"
    answer = post(member, url, question="count per vendor", limit=1).json()
    assert (answer["rows"], answer["truncated"]) == ([["Acme GmbH", 4]], True)
    assert post(member, url, question="count", download="csv").content.decode("utf-8-sig") == "Count\r\n5\r\n"
    for body in (
        {},
        {"sql": "FROM result", "question": "sum"},
        {"question": "Who cheats?"},
        {"sql": "DROP x"},
    ):
        assert post(member, url, **body).status_code == 400


def test_a_model_writes_and_mends_a_query_and_sees_no_row(member, table, model_server):
    client, good = signed_in(member), "SELECT count(*) AS n FROM result WHERE Description ILIKE '%l%'"
    model_server.queue(json.dumps({"sql": "SELECT nothing FROM result"}), json.dumps({"sql": good}))
    started = post(member, f"tables/{table.pk}/query/", question="Any with an L?")
    url = f"/api/questions/{started.json()['question']}/"
    assert client.get(url).status_code == 202
    drain()
    assert client.get(url).json()["rows"] == [[3]]
    assert "The query failed" in model_server.requests[-1].text
    assert "Cable" not in model_server.requests[-1].text

    panel = f"/tables/{table.pk}/ask/"
    model_server.queue(json.dumps({"sql": good}), json.dumps({"sql": ""}))
    for expected in (">3<", "do not answer this question"):
        run = client.post(panel, {"text": "Any with an L?"}).context["poll"]
        drain()
        assert expected in client.post(panel, {"question": run}).text
