"""Comparing models on a checked table, through REST, the command and the pages."""

import json
from decimal import Decimal

import pytest
from django.core.management import CommandError, call_command
from playwright.sync_api import expect

from extraction.models import KeptLayout, KeptReading
from extraction.plan import Column, Plan
from knowledge.contents import parsed
from knowledge.documents import delete_document
from knowledge.models import Role
from knowledge.sharing import grant, restrict
from providers.models import Endpoint, TaskModel
from tables.evaluation.models import CandidateReading, CandidateRecipe
from tables.saving import delete_table
from tenants.errors import Refusal
from tenants.isolation import in_tenant
from tests.guards.traces import tables_holding
from tests.support.admins import Visitor
from tests.support.browser import browsing
from tests.support.factories import document_at, drain, make_collection, make_member
from tests.support.following import check_all, made, rows
from tests.support.model_server import ModelServer, error
from tests.support.reading_model import ScriptedReader
from tests.support.web import aside, served, session_cookie, signed_in

COLUMNS = {"description": "Description", "amount": "Amount"}


@pytest.fixture
def api(member, table):
    """For the table's routes."""

    def call(method, path, status=200, *, by=member, **body):
        return Visitor(by.user).api(method, f"tables/{table.pk}/{path}", status, **body)

    return call


@pytest.fixture
def server(member):
    """Serves two models of the platform, which no table reads with."""
    member.is_admin = True
    member.save()
    with ModelServer() as server:
        server.respond = ScriptedReader(columns=COLUMNS)
        with in_tenant(None):
            for name in ("Small", "Large"):
                prices = {"input_price": 2, "output_price": 8} if name == "Large" else {}
                Endpoint.objects.create(name=name, base_url=server.url, model=name.lower(), **prices)
        yield server


@pytest.fixture
def evaluate(api):
    def run(*models, **options):
        started = api("post", "evaluations/", 201, models=models or ["none"], **options)
        drain()
        return api("get", f"evaluations/{started['id']}/", **options)

    return run


def counts(result):
    return [result[name] for name in ("right_cells", "cells", "missed_rows", "extra_rows", "silent_errors")]


def review(api, member, table):
    cable, desk, _lamp = rows(member, table)
    api("post", "edits/correct/", 204, row=cable.key, column="Amount", value="12")
    api("post", "edits/reject/", 204, row=desk.key)
    document = api("get", "rows/")["documents"][1]["key"]
    api("post", "edits/add/", 201, document=document, values={"Description": "Freight", "Amount": "3"})
    check_all(member, table)


def test_what_people_changed_is_what_the_reader_gets_wrong_and_the_table_stays(member, table, api, evaluate):
    review(api, member, table)
    before = api("get", "rows/")
    (result,) = evaluate()["models"]
    assert counts(result) == [3, 6, 1, 1, 3]
    assert [one["right_cells"] for one in result["columns"]] == [2, 1]
    wrong = result["differences"][0]
    assert (wrong["column"], wrong["expected"]["Amount"], wrong["found"]["Amount"]) == (
        "Amount",
        "12",
        "10.00",
    )
    assert api("get", "rows/") == before


def test_a_document_that_cannot_be_read_fails_without_the_others_of_its_job(
    member, table, evaluate, monkeypatch
):
    def parsed_unless_second(document):
        if document.path == "b.md":
            raise Refusal("Damaged.")
        return parsed(document)

    check_all(member, table)
    monkeypatch.setattr("tables.evaluation.runs.parsed", parsed_unless_second)
    (result,) = evaluate()["models"]
    assert (result["right_cells"], result["failures"]) == (4, [{"path": "b.md", "reason": "Damaged."}])


def test_only_what_was_checked_counts(member, table, api, evaluate):
    assert "Check or reject" in str(api("post", "evaluations/", 400, models=["none"]))
    cable, _desk, lamp = rows(member, table)
    api("post", "edits/confirm/", 204, rows=[cable.key, lamp.key])
    api("post", "columns/", 201, name="Quantity", type="number")
    drain()
    report = evaluate()
    assert (report["documents"], [one["cells"] for one in report["models"][0]["columns"]]) == (1, [1, 1, 0])
    api("patch", "columns/Amount/", name="Price")
    columns = api("get", f"evaluations/{report['id']}/")["models"][0]["columns"]
    assert columns[1] == {"name": "Price", "cells": 1, "right_cells": 1}


def test_each_model_writes_its_own_recipe_every_time_and_has_its_own_cost(member, server):
    listing = (
        "| Description | Numbatcreek | Other |\n| --- | --- | --- |\n" + "| Item {} | 5.00 | 7.00 |\n" * 4
    )
    files = {"a.md": listing.format(*"abcd"), "b.md": listing.format(*"efgh")}
    plan = Plan(
        unit="record",
        record="row",
        columns=[Column(name="Description"), Column(name="Amount", type="number")],
    )
    readers = {
        model: ScriptedReader(columns=COLUMNS | {"amount": header})
        for model, header in (("large", "Numbatcreek"), ("small", "Other"))
    }
    server.respond = lambda request: readers[request.body["model"]](request)
    choice = TaskModel.objects.create(task="extraction", endpoint=Endpoint.objects.get(name="Large"))
    table, visitor = made(member, make_collection(member, files), plan), Visitor(member.user)
    check_all(member, table)
    choice.delete()
    stored, path = (
        (KeptLayout.objects.count(), KeptReading.objects.count()),
        f"tables/{table.pk}/evaluations/",
    )
    assert all(stored)
    estimates = {one["name"]: one["cost"] for one in visitor.api("get", f"{path}estimate/")["models"]}
    assert (estimates["Small"], Decimal(estimates["Large"]) > 0) == (None, True)
    for _again in range(2):
        server.requests.clear()
        started = visitor.api("post", path, 201, models=["Large", "small"])
        drain()
        large, small = visitor.api("get", f"{path}{started['id']}/")["models"]
        assert (counts(large), counts(small)) == ([16, 16, 0, 0, 0], [8, 16, 0, 0, 8])
        asked = [one.body["model"] for one in server.requests if not one.measures_context]
        assert [large["calls"], small["calls"]] == [asked.count("large"), asked.count("small")]
        assert 0 < large["calls"] == small["calls"]
        price = Decimal(2 * large["input_tokens"] + 8 * large["output_tokens"]) / 10**6
        assert (Decimal(large["cost"]), small["cost"]) == (price, None)
    assert (KeptLayout.objects.count(), KeptReading.objects.count()) == stored
    assert not CandidateRecipe.objects.exists()


def test_a_model_that_fails_misses_its_rows_and_says_why(member, table, api, server, evaluate):
    api("post", "columns/", 201, name="Mood", description="How the item sounds")
    drain()
    check_all(member, table)
    server.respond = lambda request: error(401, "No such key")
    rules, failed = evaluate("none", "Small")["models"]
    assert (rules["missed_rows"], failed["missed_rows"], failed["silent_errors"]) == (0, 3, 0)
    assert [bool(one["reason"]) for one in failed["failures"]] == [True, True]


def test_the_runners_rights_apply_before_during_and_after(
    tenant, member, collection, table, api, server, evaluate
):
    check_all(member, table)
    editor = make_member(tenant)
    table.grants.create(member=editor, role="editor")
    api("post", "evaluations/", 400, by=editor, models=["none"])
    grant(actor=None, target=collection, holder=editor, role=Role.READER)
    assert "Large" not in str(api("get", "evaluations/estimate/", by=editor))
    api("post", "evaluations/", 400, by=editor, models=["Large"])
    api("post", "edits/correct/", 204, row=rows(member, table)[2].key, column="Amount", value="1")
    check_all(member, table)
    path = f"evaluations/{evaluate(by=editor)['id']}/"
    assert "Lamp" in str(api("get", path, by=editor))
    api("get", path, 404)
    later = api("post", "evaluations/", 201, by=editor, models=["none"])
    api("post", "evaluations/", 400, by=editor, models=["none"])
    restrict(actor=None, target=document_at(collection, "b.md"))
    drain()
    assert api("get", f"evaluations/{later['id']}/", by=editor)["done"] == 1
    report = api("get", path, by=editor)
    assert (report["documents"], report["left_out"], counts(report["models"][0])) == (1, 1, [4, 4, 0, 0, 0])
    assert "b.md" not in str(report)


def test_readings_go_with_their_document_and_their_table(member, collection, table, api, evaluate):
    check_all(member, table)
    evaluate()
    assert "evaluation_candidatereading" in tables_holding("Lamp")
    api("post", "evaluations/", 201, models=["none"])
    delete_document(actor=member, document=document_at(collection, "b.md"))
    assert "evaluation_candidatereading" not in tables_holding("Lamp")
    delete_table(actor=member, table=table)
    drain()
    assert not CandidateReading.objects.exists()


def test_the_command_estimates_first_and_always_includes_the_rules(
    tenant, member, table, api, server, capsys, monkeypatch
):
    review(api, member, table)
    monkeypatch.setattr("ops.management.commands.evaluate.sleep", lambda seconds: drain())
    call_command("evaluate", "Lines", "--estimate", tenant=tenant.slug)
    assert "Estimate for Large" in capsys.readouterr().out
    assert not table.evaluations.exists()
    call_command("evaluate", table.pk, "--model=Large", tenant=tenant.slug)
    out, err = capsys.readouterr()
    assert ("3/6 (50.0%)" in out, "a.md: Extra row (silent)" in out, "EUR" in err) == (True, True, True)
    call_command("evaluate", table.pk, "--model=Large", "--format=json", tenant=tenant.slug)
    assert [one["name"] for one in json.loads(capsys.readouterr().out)["models"]] == ["none", "Large"]
    with pytest.raises(CommandError, match="none, Large, Small"):
        call_command("evaluate", table.pk, "--model=Huge", tenant=tenant.slug)
    with pytest.raises(CommandError, match=r"\(Lines\)"):
        call_command("evaluate", "Other", tenant=tenant.slug)


@pytest.mark.django_db(transaction=True)
def test_an_admin_compares_models_from_the_tables_page(member, table, api, server):
    review(api, member, table)
    cookie = session_cookie(signed_in(member))
    with served() as url, browsing(url) as page:
        page.context.add_cookies([{**cookie, "url": url}])
        page.goto(f"/tables/{table.pk}/")
        page.get_by_label("Actions for this table").click()
        page.get_by_role("link", name="Compare models").click()
        page.get_by_label("Large").check()
        for count in "12":
            page.get_by_label("Documents to read").fill(count)
            expect(page.locator("#sample")).to_contain_text(f"To be read: {count}")
        page.get_by_role("button", name="Start the comparison").click()
        expect(page.get_by_text("Readings done: 0 of 4")).to_be_visible()
        aside(drain)
        expect(page.get_by_role("row", name="Right cells")).to_contain_text("3/6 (50.0%)")
        page.get_by_text("No model · Differences").click()
        page.get_by_role("row", name="Extra row silent").get_by_role("link").click()
        expect(page.locator("#panel mark").first).to_have_text("Desk")
