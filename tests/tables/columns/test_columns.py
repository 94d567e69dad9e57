"""Adding, changing, trying and removing the columns of a saved table."""

from urllib.parse import quote

import pytest
from django.db import connection

from extraction.models import Entry, Row
from extraction.pipeline import column_merge
from extraction.plan import Condition
from jobs.models import Job, Queue
from knowledge.documents import delete_document
from knowledge.models import Role
from knowledge.sharing import grant, restrict
from tables.columns.trials import trial_of, try_column
from tables.results import changes
from tables.results.current_models import CurrentRow
from tables.results.locales import formats_of
from tables.results.paging import page_of
from tables.results.sort_filter import Arrangement
from tests.guards.traces import tables_holding
from tests.support.asking import invoice, invoices, readings, scripted
from tests.support.factories import document_at, drain, make_collection, make_member
from tests.support.following import PLAN, findings, made, rows, upload, values
from tests.support.model_server import error
from tests.support.reading_model import ScriptedReader
from tests.support.web import signed_in


@pytest.fixture
def columns(api, table):
    def call(method, column=None, status=200, **body):
        tail = "" if column is None else f"{quote(column, safe='')}/"
        return api(method, f"tables/{table.pk}/columns/{tail}", status, **body)

    return call


@pytest.fixture
def edit(api, table, member):
    def call(kind, index, status=204, **body):
        api("post", f"tables/{table.pk}/edits/{kind}/", status, row=rows(member, table)[index].key, **body)

    return call


def test_a_new_column_is_read_into_the_same_rows_and_reopens_nothing(member, table, columns, edit):
    edit("confirm", 0)
    keys = [row.key for row in rows(member, table)]
    assert columns("post", status=201, name="Invoice date", position=1)["type"] == "date"
    columns("post", status=201, name="Double", formula="amount * 2")
    drain()
    assert [each["name"] for each in columns("get")] == ["Invoice date", "Description", "Amount", "Double"]
    assert values(member, table, "Invoice date") == ["2025-03-17"] * 3
    assert [(row.key, row.state) for row in rows(member, table)] == list(
        zip(keys, ["checked", "open", "open"], strict=True)
    )


@pytest.mark.parametrize(("name", "value"), [("Invoice date", "2025-03-17"), ("Quantity", "1")])
def test_a_table_with_a_new_column_can_be_used_before_and_after_that_is_read(
    member, api, table, columns, name, value
):
    def in_sql():
        sql = f'SELECT Description, "{name}" FROM result'
        return api("post", f"tables/{table.pk}/query/", sql=sql)["rows"]

    def by_new_column(**arranged):
        page = page_of(findings(member, table), Arrangement(**arranged), formats_of("en"), offset=0, limit=9)
        return [row.cells["Description"].value for row in page.rows]

    stored, items = set(CurrentRow.objects.values_list("pk", flat=True)), values(member, table)
    columns("post", status=201, name=name)
    assert set(CurrentRow.objects.values_list("pk", flat=True)) == stored
    assert in_sql() == [[item, None] for item in items]
    assert (by_new_column(sort="2"), by_new_column(filters={"2": "1"})) == (items, [])
    assert (set(CurrentRow.objects.values_list("pk", flat=True)) == stored) == (name == "Invoice date")
    drain()
    assert in_sql() == [[item, value] for item in items]
    assert by_new_column(filters={"2": "1"}) == items


def test_merging_a_column_into_a_long_list_may_take_longer_than_a_lease(member, table, columns, monkeypatch):
    def merged(*arguments, usual=column_merge.merged):
        allowed.extend(connection.connection.execute("SHOW idle_in_transaction_session_timeout").fetchone())
        return usual(*arguments)

    allowed = []
    monkeypatch.setattr(column_merge, "merged", merged)
    Entry.objects.update(row_count=120_000)
    monkeypatch.setattr(changes, "update_entries", lambda *arguments: None)
    columns("post", status=201, name="Invoice date")
    drain()
    assert allowed
    assert all(int(each.removesuffix("s")) > 120 for each in allowed)


@pytest.mark.parametrize("name", ["Größe in m² / Stück", "a/b/", "50% [x] #1?", "Art.-Nr.", "x.json"])
def test_any_name_can_be_addressed(columns, name):
    columns("post", status=201, name=name)
    assert columns("patch", name, description="Other")["name"] == name
    columns("delete", name, 204)
    columns("delete", name, 404)


def test_a_renamed_column_keeps_its_values_decisions_and_formulas_and_is_still_found(
    member, collection, table, columns, edit
):
    columns("post", status=201, name="Tax", formula="Amount * 19%")
    edit("correct", 0, column="Amount", value="20")
    edit("confirm", 0)
    columns("patch", "amount", name="Unser Wert")
    assert not Job.objects.filter(state=Job.State.QUEUED, kind="table.round").exists()
    assert columns("get")[2]["formula"] == "[Unser Wert] * 19%"
    columns("post", status=201, name="Amount")
    upload(collection, {"c.md": invoice("Rug")})
    drain()
    assert values(member, table, "Unser Wert") == ["20", "10.00", "10.00", "10.00"]
    assert values(member, table, "Tax") == ["3.80", "1.90", "1.90", "1.90"]
    assert values(member, table, "Amount") == ["10.00"] * 4
    assert rows(member, table)[0].state == "checked"


def test_a_new_name_is_read_on_request_or_if_the_old_one_found_nothing(member, table, columns):
    columns("post", status=201, name="Wombat", per_document=True)
    drain()
    columns("patch", "Wombat", name="Seller")
    columns("patch", "Amount", name="Quantity", read_again=True)
    drain()
    assert (values(member, table, "Seller")[0], values(member, table, "Quantity")[0]) == ("Acme GmbH", "1")


def test_a_condition_follows_its_columns_new_name(member, collection, api):
    over = Condition(text="over 5", operator="gt", subject="amount", values=["5"])
    table = made(member, collection, PLAN.model_copy(update={"row_conditions": [over]}))
    api("patch", f"tables/{table.pk}/columns/Amount/", name="Wert")
    assert findings(member, table).plan.row_conditions[0].subject == "Wert"
    upload(collection, {"c.md": invoice("Rug")})
    drain()
    assert [row.uncertain for row in rows(member, table)] == [False] * 4


def test_a_computed_column_is_summed_shows_its_formula_and_cannot_be_typed_into(
    member, api, table, columns, edit
):
    columns("post", status=201, name="Gross", formula="Amount * (1 + 19%)")
    edit("correct", 0, column="Amount", value="100")
    edit("correct", 1, column="Amount", value="")
    edit("correct", 2, 400, column="Gross", value="1")
    result = api("get", f"tables/{table.pk}/rows/")
    first, second, _ = (row["cells"]["Gross"] for row in result["rows"])
    assert (first["value"], first["basis"], first["verified"]) == ("119.00", "derived", True)
    assert (first["formula"], second["reason"]) == ("[Amount] * (1 + 19%)", "“Amount” is empty.")
    assert result["sums"][1] == {"column": "Gross", "currency": "EUR", "value": "130.90", "uncertain": None}
    key = result["rows"][2]["key"]
    panel = signed_in(member).get(f"/tables/{table.pk}/cells/{key}/2/").text
    assert "= 10.00 EUR * (1 + 19%)" in panel
    assert f"/cells/{key}/1/" in panel
    assert "<mark" in panel


def test_a_model_is_asked_only_for_the_new_column_and_never_sees_a_computed_one(
    member, collection, table, columns, model_server
):
    model_server.respond = scripted(ScriptedReader(fields={"mood": r"Seller: (\w+)"}))
    columns("post", status=201, name="Wombat", formula="Amount * 2")
    columns("post", status=201, name="Mood", per_document=True)
    drain()
    assert (values(member, table, "Mood"), len(readings(model_server))) == (["Acme"] * 3, 2)
    upload(collection, {"c.md": invoice("Rug")})
    drain()
    assert values(member, table, "Wombat") == ["20.00"] * 4
    assert not [request for request in model_server.requests if "wombat" in request.text.lower()]


def test_a_typed_value_is_one_of_the_choices_and_goes_only_when_the_editor_agrees(
    member, api, table, columns, edit
):
    columns("post", status=201, name="Kind", choices=["cable", "lamp", "other"])
    drain()
    assert values(member, table, "Kind") == ["cable", None, "lamp"]
    edit("correct", 1, 400, column="Kind", value="furniture")
    edit("correct", 1, column="Kind", value="OTHER")
    entry = rows(member, table)[2].document.entry_id
    api("post", f"tables/{table.pk}/edits/add/", 201, document=entry, values={"Kind": "other"})
    columns("patch", "Kind", choices=["other", "lamp"])
    drain()
    assert values(member, table, "Kind") == [None, "other", "lamp", "other"]
    assert "2 values" in str(columns("patch", "Kind", 409, choices=["desk"]))
    columns("patch", "Kind", choices=["desk"], withdraw_corrections=True)
    assert [row.cells.get("Kind") and row.cells["Kind"].value for row in rows(member, table)] == [None] * 4
    drain()
    assert values(member, table, "Kind") == [None, "desk", None, None]
    assert "other" in str(api("get", f"tables/{table.pk}/history/"))


def test_a_hidden_correction_cannot_be_guessed_through_the_choices(member, collection, table, columns, edit):
    edit("correct", 0, column="Description", value="Secret")
    editor = make_member(member.tenant)
    table.grants.create(member=editor, role="editor")
    columns("patch", "Description", by=editor, choices=["Guess"])


def test_a_removed_columns_corrections_stay_in_the_history_and_no_later_column_inherits_them(
    member, api, table, columns, edit
):
    edit("correct", 0, column="Amount", value="77")
    edit("confirm", 0)
    columns("delete", "Amount", 204)
    assert not Row.objects.filter(record_data__cells__has_key="Amount").exists()
    assert "Amount (removed)" in str(history := api("get", f"tables/{table.pk}/history/"))
    assert "77" in str(history)
    assert "77" in signed_in(member).get(f"/tables/{table.pk}/history/").text
    columns("post", status=201, name="Amount")
    drain()
    assert values(member, table, "Amount") == ["10.00"] * 3
    assert rows(member, table)[0].state == "checked"


@pytest.mark.parametrize(
    ("method", "column", "body", "status", "words"),
    [
        ("post", None, {"name": "AMOUNT"}, 400, "name of its own"),
        ("post", None, {"name": ".."}, 400, "name of its own"),
        ("post", None, {"name": "X", "description": "x" * 501}, 400, "500"),
        ("post", None, {"name": "X", "position": 9}, 400, "from 1 to 4"),
        ("post", None, {"name": "X", "type": "number", "choices": ["1"]}, 400, "column of text"),
        ("post", None, {"name": "X", "formula": "[Net] * 2"}, 400, "no column “Net”"),
        ("patch", "Half", {"formula": "Half + 1"}, 400, "from itself"),
        ("patch", "Half", {"formula": ""}, 400, "Add a new one"),
        ("patch", "Amount", {"type": "date"}, 400, "[Amount] (Date)"),
        ("delete", "Amount", {}, 409, "“Half” uses this column"),
    ],
)
def test_a_change_that_cannot_work_is_refused_and_changes_nothing(
    columns, method, column, body, status, words
):
    columns("post", status=201, name="Half", formula="Amount / 2")
    before = columns("get")
    assert words in str(columns(method, column, status, **body))
    assert columns("get") == before


def tried(member, table, name, /, **given):
    run = try_column(actor=member, table=table, name=name, given=given)
    drain()
    return trial_of(member, table, run.pk)


def test_a_trial_reads_five_rows_and_leaves_the_table_as_it_is(member):
    table = made(member, make_collection(member, invoices(3, rows=4)))
    before = list(Row.objects.values()), findings(member, table).plan
    trial = tried(member, table, "Amount", name="Quantity")
    found = [(each.row.cells["Description"].value, each.cell.value, each.cell.header) for each in trial.rows]
    assert found == [(f"Part {part}", "1", "Quantity") for part in ("1a", "1b", "2a", "2b", "3a")]
    assert (list(Row.objects.values()), findings(member, table).plan) == before
    assert [each.cell.value for each in tried(member, table, None, name="X", formula="Amount / 4").rows] == [
        "2.50"
    ] * 5


def test_a_trial_asks_the_model_in_jobs_and_shows_a_failure(member, table, model_server):
    entry = {"column": "kind", "lines": "1-99", "value": "goods", "quotes": []}
    model_server.respond = scripted(ScriptedReader(additions=lambda _: [entry]))
    run = try_column(actor=member, table=table, name=None, given={"name": "Kind", "choices": ["goods"]})
    assert (model_server.requests, {job.queue for job in run.jobs.all()}) == ([], {Queue.MODEL})
    drain()
    assert [each.cell.value for each in trial_of(member, table, run.pk).rows] == ["goods"] * 3
    model_server.respond = lambda request: error(400)
    failed = tried(member, table, None, name="Mood", per_document=True)
    assert [(each.cell, bool(each.reason)) for each in failed.rows] == [(None, True)] * 3


def test_a_trial_keeps_to_the_editors_documents_and_goes_with_them(member):
    collection = make_collection(member, {"a.md": invoice("numbatcreek"), "b.md": invoice("Lamp")})
    table, editor = made(member, collection), make_member(member.tenant)
    table.grants.create(member=editor, role="editor")
    grant(actor=member, target=collection, holder=editor, role=Role.READER)
    trial = tried(editor, table, "Description", description="The article.")
    assert "columns_trialresult" in tables_holding("numbatcreek")
    restrict(actor=None, target=document_at(collection, "a.md"))
    assert [each.cell.value for each in trial_of(editor, table, trial.run.pk).rows] == ["Lamp"]
    delete_document(actor=None, document=document_at(collection, "a.md"))
    assert tables_holding("numbatcreek") == []
