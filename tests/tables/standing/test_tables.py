from dataclasses import replace
from datetime import date
from decimal import Decimal

import pytest
from django.urls import reverse

from extraction.models import Extraction
from extraction.plan import Column, Plan
from knowledge.datasets.catalogue import tables_of
from knowledge.datasets.query_runner import run_query
from knowledge.documents import delete_document, remove_collection
from knowledge.imports import import_files
from knowledge.models import Role
from knowledge.moves import move
from knowledge.scope import Scope
from knowledge.sharing import grant, restrict
from ops.demo.samples import generate_invoice
from tables.results.access import role_of, tables_for
from tables.saving import delete_table, update_table
from tables.standing import definitions
from tenants.errors import Forbidden, Refusal
from tests.support.asking import COLUMNS, Chat, invoice, scripted
from tests.support.factories import as_files, document_at, drain, folder_at, make_collection, make_member
from tests.support.following import values
from tests.support.model_server import unauthorized

PLAN = Plan(unit="record", record="invoice line", columns=COLUMNS)
ITEMS = 'SELECT source, "Description" FROM lines ORDER BY ALL'


def query(member, collection, sql=ITEMS):
    return run_query(Scope.for_member(member), collection, sql)


def save(member, collection, plan=PLAN, name="lines"):
    definitions.save_standing_table(actor=member, collection=collection, name=name, plan=plan, replace=True)


def test_tables_of_one_layout_are_joined_and_typed_by_their_documents(member):
    head = "| Artikel | Tag | Preis | Nr |\n|---|---|---|---|\n"
    files = {
        "de.md": f"Die Rechnung für das Jahr, Summe 3,50 €\n\n{head}| Tisch | 03.04.2025 | 1.200 € | 007 |\n",
        "en.md": f"The price for this\n\n{head.upper()}| Lamp | 2025-05-06 | $0.10 | 008 |\n",
        "long.pdf": (sample := generate_invoice(lines=60, layout="grid")).data,
    }
    collection = make_collection(member, files)
    definitions.set_tables_as_datasets(actor=member, collection=collection, enabled=True)
    drain()
    found = query(member, collection, "FROM artikel_tag_preis_nr")
    assert found.rows == [
        ["Tisch", date(2025, 4, 3), Decimal(1200), "007", "EUR", "de.md", 1],
        ["Lamp", date(2025, 5, 6), Decimal("0.10"), "008", "USD", "en.md", 1],
    ]
    assert "several currencies" in found.notes[0]
    tables = tables_of(Scope.for_member(member), collection)
    name = next(name for name, table in tables.items() if table.row_count == 60)
    sql = f'SELECT sum("{tables[name].columns[-4].name}"), max(page) > 1 FROM "{name}"'
    assert query(member, collection, sql).rows == [[sum(Decimal(row["amount"]) for row in sample.rows), True]]
    definitions.set_tables_as_datasets(actor=member, collection=collection, enabled=False)
    assert tables_of(Scope.for_member(member), collection) == {}


def test_a_printed_tables_rows_have_the_currency_that_they_name(member):
    text = "| Text | Betrag | Whg |\n|---|---|---|\n| Hotel | 3,50 | CHF |\n| Bahn | 2,00 | € |\n"
    collection = make_collection(member, {"a.md": text})
    definitions.set_tables_as_datasets(actor=member, collection=collection, enabled=True)
    drain()
    found = query(member, collection, "SELECT currency FROM text_betrag_whg")
    assert (found.rows, "several currencies" in found.notes[0]) == ([["CHF"], ["EUR"]], True)


def test_a_standing_table_follows_its_documents_and_its_definition(member):
    collection = make_collection(member, {"a.md": invoice("Cable"), "b.md": invoice("Desk")})
    other = make_collection(member, {"c.md": invoice("Lamp"), "d.md": (known := invoice("Rug"))})
    save(member, collection)
    assert query(member, collection).notes == [
        "lines: Documents that have not been read yet (2): a.md; b.md."
    ]
    drain()
    import_files(actor=member, collection=collection, files=as_files({"a.md": invoice("Plug")}))
    delete_document(actor=member, document=document_at(collection, "b.md"))
    drain()
    assert query(member, collection).rows == [["a.md", "Plug"]]
    move(actor=member, target=document_at(other, "c.md"), into=folder_at(collection, ""))
    move(actor=member, target=document_at(collection, "a.md"), into=folder_at(other, ""))
    drain()
    assert query(member, collection).rows == [["c.md", "Lamp"]]
    import_files(actor=member, collection=collection, files=as_files({"e.md": known}))
    drain()
    assert query(member, collection).rows == [["c.md", "Lamp"], ["e.md", "Rug"]]
    save(member, collection, PLAN.model_copy(update={"columns": [Column(name="Quantity", type="number")]}))
    drain()
    sql = 'SELECT sum("Quantity"), min(page), min(match) FROM lines'
    assert query(member, collection, sql).rows == [[2, 1, "yes"]]


def test_a_failed_document_is_named_until_it_is_read_again(member, model_server):
    # Without a total to prove its line, the invoice needs the model.
    collection = make_collection(member, {"a.md": invoice("Cable").partition("Net total")[0]})
    model_server.respond = lambda request: unauthorized()
    save(member, collection)
    drain()
    assert "Documents that failed, whose rows are missing (1): a.md (" in query(member, collection).notes[0]
    model_server.respond = scripted()
    definitions.retry_failed(actor=member, collection=collection)
    drain()
    found = query(member, collection)
    assert (found.rows, found.notes) == ([["a.md", "Cable"]], [])


def test_a_result_is_saved_from_its_form_with_a_further_condition(member, client):
    dear = invoice("Desk", "Cable").replace("| Desk | 1 | 19% | 10.00", "| Desk | 1 | 19% | 1,500.00")
    collection = make_collection(member, {"a.md": dear, "old.md": dear.replace("2025", "2019")})
    run = Chat.of(member).ask("List every line item from 2025 with Description and Amount").run
    client.force_login(member.user)
    url = reverse("standing:from_result", args=[run.pk])
    shown = client.get(url).context
    fields = {
        key: [line.get(key, "") for line in shown["columns"]]
        for key in ("column", "type", "description", "of")
    }
    fields |= {
        "collection": collection.name,
        "name": "lines",
        "unit": shown["unit"],
        "record": shown["record"],
    }
    fields |= {
        "keep": [key for key, *_ in shown["kept"]],
        "level": "row",
        "subject": "Amount",
        "operator": "gt",
    }
    assert "does not fit the type" in client.post(url, fields | {"wanted": "much"}).context["fault"]
    assert client.post(url, fields | {"wanted": "1,000"}).status_code == 302
    drain()
    assert query(member, collection).rows == [["a.md", "Desk"]]
    assert "already" in client.post(url, fields | {"wanted": "5"}).context["fault"]


def test_a_bad_definition_is_refused(member):
    collection = make_collection(member)
    for name, columns in [('x"; DROP', PLAN.columns), ("x", []), ("x", PLAN.columns * 2)]:
        with pytest.raises(Refusal):
            save(member, collection, PLAN.model_copy(update={"columns": columns}), name)
    assert definitions.standing_tables(collection) == []


def test_a_table_that_is_saved_by_rest_is_queried_by_rest(member, client):
    collection = make_collection(member, {"a.md": invoice("Cable", "Desk")})
    client.force_login(member.user)
    base, as_json = f"/api/collections/{collection.name}/", {"content_type": "application/json"}
    only = {"text": "desks", "operator": "contains", "values": ["Desk"]}
    definition = {"unit": "record", "record": "invoice line", "columns": COLUMNS, "row_conditions": [only]}
    assert client.put(f"{base}standing-tables/lines/", definition, **as_json).json()["waiting"] == 1
    drain()
    assert client.post(f"{base}query/", {"sql": ITEMS}, **as_json).json()["rows"] == [["a.md", "Desk"]]
    shown = client.get(f"{base}standing-tables/lines/").json()
    assert client.put(f"{base}standing-tables/lines/", shown, **as_json).json()["read"] == 1


def test_the_collections_readers_open_it_under_tables_and_its_owners_edit_it(member, tenant, client):
    reader, stranger = make_member(tenant), make_member(tenant)
    collection = make_collection(member, {"a.md": invoice("Cable"), "secret/b.md": invoice("Desk")})
    grant(actor=member, target=collection, holder=reader, role=Role.READER)
    restrict(actor=None, target=folder_at(collection, "secret"))
    save(member, collection)
    drain()
    table = tables_for(reader).get()

    assert [role_of(each, table) for each in (member, reader, stranger)] == ["editor", "reader", None]
    assert values(reader, table) == ["Cable"]
    grant(actor=None, target=folder_at(collection, "secret"), holder=reader, role=Role.READER)
    assert values(reader, table) == ["Cable", "Desk"]
    client.force_login(reader.user)
    preview = client.get(reverse("datasets:preview", args=[collection.name]), {"table": "lines"})
    assert preview.url == reverse("tables:table", args=[table.pk])
    update_table(actor=member, table=table, title="All lines")
    assert query(member, collection).rows == [["a.md", "Cable"]]
    table.grants.create(member=stranger, role="editor")
    with pytest.raises(Forbidden):
        delete_table(actor=stranger, table=table)
    remove_collection(collection)
    drain()
    assert not Extraction.objects.exists()


def test_one_made_from_an_answer_keeps_its_decisions_and_warns_of_duplicates(member, client, model_server):
    model_server.respond = scripted()
    files = {"a.md": invoice("Cable", "Desk", number="R-1"), "b.md": invoice("Lamp", number="R-1")}
    collection = make_collection(member, files)
    make_collection(member, {"c.md": invoice("Elsewhere")})
    answer = Chat.of(member).ask()
    client.force_login(member.user)
    base, as_json = f"/api/answers/{answer.run.pk}/", {"content_type": "application/json"}
    cable, desk, *_others = (row["key"] for row in client.get(f"{base}table/").json()["rows"])
    client.post(f"{base}edits/reject/", {"rows": [desk]}, **as_json)
    client.post(f"{base}edits/correct/", {"row": cable, "column": "Amount", "value": "12.50"}, **as_json)
    model_server.requests.clear()

    place = {"actor": member, "collection": collection, "name": "lines"}
    findings = replace(answer.findings, so_far=True)
    definitions.save_standing_table(**place, plan=findings.plan, answer=findings)
    drain()

    amounts = 'SELECT "Description", "Amount" FROM lines'
    found = query(member, collection, amounts)
    assert (found.rows, model_server.requests) == ([["Cable", Decimal("12.50")], ["Lamp", 10]], [])
    assert "Rejected rows, which do not count: 1." in found.notes[0]
    assert "same seller and number" in found.notes[1]
    save(member, collection, findings.plan.model_copy(update={"row_conditions": []}))
    drain()
    assert query(member, collection, amounts).rows == found.rows
