import csv
import re
from decimal import Decimal
from io import BytesIO
from zipfile import ZipFile

import pytest

from agents.blueprints import blueprint_named
from knowledge.documents import delete_document
from knowledge.models import Role
from knowledge.sharing import grant, restrict
from tables.queries.sql_tables import ExtractionTables
from tables.results import edit_actions
from tables.results.as_markdown import appendix_of
from tables.results.loader import find_row, table_of
from tables.results.locales import formats_of
from tables.results.paging import progress_of
from tables.results.remarks.actions import decide_remark
from tables.results.sums import sums_of
from tables.signing.sign_off import sign_off
from tenants.errors import Conflict, Forbidden
from tests.support.asking import Chat
from tests.support.factories import document_at, drain, make_collection, make_member
from tests.support.following import findings, made, rows, saved, upload
from tests.support.web import signed_in
from tests.tables.matching.conftest import QUARTER, quarter_files
from tests.tables.remarks.bills import DUE, INVOICES, LINES, NET, NUMBER, bill, found, remarks, total
from tests.tables.signing.test_hand_over import lines, workbook

EN = formats_of("en")
CABLE = {"Cable": 100, "Plug": 20}
TWICE = {"a.md": bill("R-10", CABLE), "b.md": bill("R 10", CABLE, seller="ACME GmbH", end="Second print.")}


def invoice_files():
    return {path: data for path, data in quarter_files().items() if path.startswith("rechnungen/")}


def decide(member, table, state, at=0, **more):
    key = remarks(member, table)[at].key
    decide_remark(actor=member, findings=findings(member, table), key=key, state=state, **more)


def every_total(member, table, where="true"):
    """The sum of net amounts, if the grid, SQL, the rows in memory, the CSV file and REST agree on it."""
    own, client = findings(member, table), signed_in(member)
    whole, text = table_of(own), client.get(f"/tables/{table.pk}/table.csv").getvalue()
    exported = csv.DictReader(text.decode("utf-8-sig").splitlines())
    listed = client.get(f"/api/tables/{table.pk}/rows/?page=1").json()["sums"]
    tables = ExtractionTables(own)
    ((in_sql, count),) = tables.run('SELECT sum("Net amount"), count(*) FROM result', 1).rows
    assert count == tables.row_count(certain=True)
    (agreed,) = {
        total(member, table),
        in_sql,
        *(each.certain for each in sums_of(whole, whole.rows).sums if each.column.name == NET.name),
        sum(Decimal(line["Net amount (counted)"]) for line in exported),
        *(Decimal(each["value"]) for each in listed if each["column"] == NET.name),
    }
    return agreed


@pytest.mark.parametrize("plan", [INVOICES, LINES], ids=["invoices", "lines"])
def test_the_quarter_adds_up_and_has_its_four_remarks(member, plan):
    def of_stahlhandel():
        sql = """SELECT sum("Net amount") FROM result WHERE Seller LIKE 'Stahlhandel%'"""
        return ExtractionTables(findings(member, table)).run(sql, 1).rows[0][0]

    collection = make_collection(member, invoice_files())
    table = made(member, collection, plan)
    assert (every_total(member, table), of_stahlhandel()) == (19521, 7561)
    four = [
        ("repeated", "RE-2026-1041", "RE-2026-1041"),
        ("changed_iban", "RE-2026-1188", "RE-2026-1041"),
        ("down_payment", "A-310", "S-344"),
        ("credit_note", "GS-2026-077", "RE-2026-1041"),
    ]
    assert found(member, table) == four
    if plan is INVOICES:
        assert total(member, table, DUE) == sum(
            map(Decimal, ["4047.19", "5247.90", "-297.50", "647.20", "5950", "7616"])
        )
    upload(collection, {"next.pdf": (QUARTER / "next/stahlhandel_1302.pdf").read_bytes()})
    drain()
    assert (of_stahlhandel(), found(member, table)) == (8921, four)
    decide(member, table, "dismissed", 2)
    assert every_total(member, table) == 19521 + 1360 + 5000


def test_a_decision_outlives_a_new_version_and_a_signed_version_keeps_its_own(member):
    def signed_sum(number):
        sums = signed_in(member).get(f"/api/tables/{table.pk}/rows/?version={number}&page=1").json()["sums"]
        return Decimal(sums[0]["value"])

    collection = make_collection(member, TWICE)
    table = made(member, collection, LINES)
    assert (every_total(member, table), progress_of(findings(member, table)).look) == (120, 4)
    assert edit_actions.accept_proved(actor=member, findings=findings(member, table)) == 0
    sign_off(actor=member, table=table)
    decide(member, table, "dismissed")
    with pytest.raises(Conflict):
        decide(member, table, "accepted", seen="open")
    upload(collection, {"b.md": TWICE["b.md"] + "\nThank you.\n", "0.md": TWICE["a.md"]})
    drain()
    assert (every_total(member, table), progress_of(findings(member, table)).look) == (240, 0)
    sign_off(actor=member, table=table)
    decide(member, table, "open")
    assert (every_total(member, table), signed_sum(1), signed_sum(2)) == (120, 120, 240)

    client, url = signed_in(member), f"/tables/{table.pk}/"
    assert re.findall(r"(\w+) the remark: R", client.get(f"{url}history/").text) == ["Reopened", "Dismissed"]
    (remark,) = client.get(f"/api{url}remarks/").json()["results"]
    assert [each["state"] for each in remark["history"]] == ["dismissed", "open"]
    download = client.get(f"{url}versions/2/table.zip")
    (line,) = lines(workbook(ZipFile(BytesIO(download.getvalue())), "review.xlsx")["History"])
    assert (line[3], line[5][:20], line[6]) == (member.user.email, "Dismissed the remark", "Count both")


def test_another_total_counts_too_until_the_remark_is_accepted(member):
    files = {"a.md": bill("R-10", {"Cable": 90}, date="2026-03-09"), "b.md": TWICE["a.md"]}
    table = made(
        member, make_collection(member, files | {"c.md": bill("R-10", CABLE, seller="Bolt AG")}), LINES
    )
    assert (found(member, table), every_total(member, table)) == ([("same_number", "R-10", "R-10")], 330)
    decide(member, table, "accepted")
    assert every_total(member, table) == 210


def test_rejecting_either_or_correcting_its_number_lets_the_other_count(member):
    table = made(member, make_collection(member, TWICE), LINES)
    place, first = {"actor": member, "findings": findings(member, table)}, rows(member, table)[:2]
    edit_actions.reject_rows(**place, keys=[first[1].key])
    assert every_total(member, table) == 100
    edit_actions.reject_rows(**place, keys=[first[0].key])
    assert (found(member, table), every_total(member, table)) == ([], 120)
    edit_actions.reopen_rows(**place, keys=[row.key for row in first])
    assert find_row(place["findings"], first[0].document.entry_id, "0").document.namesakes == ["b.md"]
    edit_actions.correct_cell(**place, row=first[0], column=NUMBER, text="R-11", formats=EN)
    assert (found(member, table), every_total(member, table)) == ([], 240)


def test_the_repeat_that_somebody_corrected_is_the_one_that_counts(member):
    table = made(member, make_collection(member, TWICE), LINES)
    row = rows(member, table)[2]
    edit_actions.correct_cell(
        actor=member, findings=findings(member, table), row=row, column=NET, text="101", formats=EN
    )
    assert every_total(member, table) == 121


def test_a_hidden_invoice_shows_in_no_remark_and_takes_nothing_out_of_a_sum(tenant, member):
    collection, colleague = make_collection(member, invoice_files()), make_member(tenant)
    table = made(member, collection, INVOICES)
    grant(actor=None, target=collection, holder=colleague, role=Role.READER)
    table.grants.create(member=colleague, role="reader")
    with pytest.raises(Forbidden):
        decide(colleague, table, "dismissed")
    decide(member, table, "dismissed", 1)
    for path in ("10/stahlhandel_1041", "12/weiss_schluss", "11/stahlhandel_1188"):
        restrict(actor=member, target=document_at(collection, f"rechnungen/2026-{path}.pdf"))
    assert found(colleague, table) == [("credit_note", "GS-2026-077", "RE-2026-1041")]
    assert every_total(colleague, table) == 3401 + 560 + 5000 - 250
    paths = ("", "remarks/", "table.csv", "table.json")
    seen = b"".join(signed_in(colleague).get(f"/tables/{table.pk}/{path}").getvalue() for path in paths)
    assert [word for word in (b"S-344", b"_1041", b"-1188", b"LT12", b"Dismissed") if word in seen] == []
    delete_document(actor=member, document=document_at(collection, "rechnungen/2026-11/stahlhandel_1188.pdf"))
    assert not table.remark_decisions.exists()


def test_rest_lists_and_decides(member):
    table, client = made(member, make_collection(member, TWICE), INVOICES), signed_in(member)
    url = f"/api/tables/{table.pk}/remarks/"
    (remark,) = client.get(url).json()["results"]
    assert remark["invoice"] == {"path": "b.md", "part": None, "number": "R 10"}
    assert [
        row.get("repeats") for row in client.get(f"/api/tables/{table.pk}/rows/?page=1").json()["rows"]
    ] == [None, "a.md"]
    for body, status in [
        ({"state": "x"}, 400),
        ({"key": "x"}, 404),
        ({}, 204),
        ({"state": "open", "seen": "open"}, 409),
    ]:
        body = {"key": remark["key"], "state": "dismissed"} | body
        assert client.post(url, body, content_type="application/json").status_code == status
    assert client.get(url).json()["results"][0]["by"] == member.user.email


@pytest.mark.parametrize(
    "words", ["Finde Dubletten", "Are there any duplicate invoices?", "Gibt es doppelte Rechnungen von Acme?"]
)
def test_asking_for_duplicates_makes_a_table_with_its_remarks(member, words):
    make_collection(member, TWICE | {"c.md": bill("R-12", CABLE)})
    answered = Chat.of(member).ask(words)
    data = appendix_of(answered.run, answered.scope).extra["table"]
    assert ([each["kind"] for each in data["invoice_remarks"]], len(data["rows"])) == (["repeated"], 3)


def test_a_chats_decision_holds_in_follow_ups_and_saved_tables(member):
    make_collection(member, TWICE)
    chat = Chat.of(member)
    first = chat.ask("List every line item with Description and Net amount")
    asked = chat.ask("Find duplicates")
    blueprint = blueprint_named("knowledge-extraction")
    assert asked.findings is None
    assert "is in a.md and again in b.md" in blueprint.render_result(asked.message, asked.scope)
    assert "again in b" in blueprint.as_markdown(asked.message, asked.scope).markdown
    key = table_of(first.findings).invoice_remarks[0].key
    decide_remark(actor=member, findings=first.findings, key=key, state="dismissed")
    later = chat.ask("Only those over 50 EUR")
    assert [total(member, saved(later)) for _turn in range(2)] == [200, 200]
