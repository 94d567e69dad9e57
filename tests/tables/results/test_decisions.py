"""A team reviews a saved table through REST."""

import re
from functools import partial

import pytest

from extraction.kinds import same_records
from extraction.plan import Column, Plan
from knowledge.models import Role as DocumentRole
from knowledge.sharing import restrict, set_role
from tables.columns.templates import template_with_id
from tables.results import edit_actions
from tables.results.access import open_table
from tables.results.loader import table_of
from tables.results.models import Role, Table
from tenants.errors import Forbidden
from tests.chat.test_api import call
from tests.support import asking
from tests.support.asking import invoice as proved_invoice
from tests.support.factories import document_at, make_collection, make_member
from tests.support.following import made
from tests.support.web import signed_in
from tests.tables.columns.test_templates import QUARTER
from tests.tables.results.test_pages import FILES, REQUEST, Chat


class Person:
    def __init__(self, member, table):
        self.member, self.email = member, member.user.email
        self.client, self.table = signed_in(member), table

    def __call__(self, method, path, status=200, **body):
        return call(self.client, method, f"tables/{self.table.pk}/{path}", status, **body)

    def post(self, path, status=204, **body):
        return self("POST", f"edits/{path}/", status, **body)

    def rows(self):
        """Rejected ones too, in the documents' order."""
        table = self("GET", "rows/")
        rows = table["rows"] + table.get("rejected_rows", [])
        return sorted(rows, key=lambda row: (row["path"], row["key"]))

    def keys(self):
        return [row["key"] for row in self.rows()]

    def states(self):
        return [row["review"]["state"] for row in self.rows()]


class Team:
    def __init__(self, member, client, files=FILES, request=REQUEST):
        self.chat = Chat(member, client, files).ask(request)
        saved = call(client, "POST", "tables/", 201, answer=str(self.chat.message.run_id), title="Lines")
        self.table = Table.objects.get(pk=saved["id"])
        self.owner = Person(member, self.table)
        self.amount = self.table.extraction.plan.columns[-1].name

    def join(self, role):
        member = make_member(self.owner.member.tenant)
        set_role(self.chat.collection, member, DocumentRole.READER)
        self.table.grants.create(member=member, role=role)
        return Person(member, self.table)


@pytest.fixture
def team(member, client):
    return Team(member, client)


def test_any_rows_are_checked_rejected_and_reopened_one_or_many(team):
    owner, keys = team.owner, team.owner.keys()
    owner.post("reject", row=keys[1], reason="Billed twice")
    owner.post("confirm", rows=keys)
    assert owner.states() == ["checked", "rejected", "checked", "checked"]
    review = owner.rows()[1]["review"]
    assert (review["by"], review["reason"]) == (owner.email, "Billed twice")
    owner.post("reopen", rows=keys[:2])
    owner.post("reject", 404, rows=[keys[0], "1-999"])
    owner.post("reject", 400, row=keys[0], rows=keys)
    owner.post("reject", 400, row=keys[0], reason="x" * 2001)
    assert owner.states() == ["open", "open", "checked", "checked"]


def test_the_actions_themselves_refuse_a_reader(team):
    reader = team.join(Role.READER)
    findings = open_table(reader.member, team.table.pk).findings
    for action in (edit_actions.check_rows, edit_actions.reject_rows, edit_actions.reopen_rows):
        with pytest.raises(Forbidden):
            action(actor=reader.member, findings=findings, keys=reader.keys())
    reader.post("confirm", 403, row=reader.keys()[0])


def test_a_correction_reopens_a_checked_row_which_shows_both_values(team):
    owner, key = team.owner, team.owner.keys()[0]
    owner.post("correct", row=key, column=team.amount, value="11")
    owner.post("confirm", row=key)
    owner.post("correct", row=key, column=team.amount, value="11.00")
    assert owner.states()[0] == "checked"
    owner.post("correct", row=key, column=team.amount, value="12")
    review = owner.rows()[0]["review"]
    assert (review["state"], review["by"], review["checked"]["values"]) == ("open", None, {team.amount: "11"})


def test_a_change_that_another_person_has_not_seen_is_not_overwritten(team):
    owner, other, seen = team.owner, team.join(Role.REVIEWER), team.owner.rows()[0]
    cell = {"row": seen["key"], "column": team.amount, "stamp": seen["stamp"]}
    other("POST", "comments/", 201, row=seen["key"], column=team.amount, text="Odd")
    owner.post("correct", **cell, value="11")
    owner.post("correct", **cell, value="12")
    refused = other.post("correct", 409, **cell, value="13")
    assert f"{owner.email}: Corrected “{team.amount}” to 12.00 EUR" in refused["detail"]
    assert refused["row"]["cells"][team.amount]["value"] == "12"
    other.post("confirm", 409, rows=other.keys(), stamps={seen["key"]: seen["stamp"]})
    assert other.states() == ["open"] * 4
    cell["stamp"] = refused["row"]["stamp"]
    owner("DELETE", f"edits/{refused['edits'][-1]['id']}/", 204)
    cell["stamp"] = other.post("correct", 409, **cell, value="13")["row"]["stamp"]
    other.post("correct", **cell, value="13")
    other.post("correct", 400, **cell | {"stamp": "soon"}, value="14")


def test_a_cells_history_keeps_what_was_undone(team):
    owner, other, (key, second, *_rest) = team.owner, team.join(Role.REVIEWER), team.owner.keys()
    owner.post("correct", row=key, column=team.amount, value="11")
    owner.post("correct", row=key, column=team.table.extraction.plan.columns[0].name, value="Wire")
    owner.post("reject", row=second)
    comment = owner("POST", "comments/", 201, row=key, column=team.amount, text="See page 1")
    other("DELETE", f"edits/{comment['id']}/", 403)
    other("DELETE", f"edits/{owner('GET', 'edits/')['results'][0]['id']}/", 204)
    history = other("GET", f"history/?row={key}&column={team.amount}")["results"]
    assert [(each["kind"], each["value"], each["by"], each["undone_by"]) for each in history] == [
        ("correct", "11", owner.email, other.email),
        ("comment", None, owner.email, ""),
    ]
    cell = owner.rows()[0]["cells"][team.amount]
    assert (cell["value"], cell["comments"], history[0]["values"][team.amount]) == ("10.00", 1, "10.00")


def test_rows_are_assigned_only_to_those_who_can_review_them(team):
    owner, reviewer, reader = team.owner, team.join(Role.REVIEWER), team.join(Role.READER)
    assign = partial(owner.post, "assign", rows=owner.keys())
    assert "may not review" in assign(400, member=reader.email)["detail"]
    assign(member=reviewer.email)
    assert {row["review"]["assignee"] for row in owner.rows()} == {reviewer.email}
    assign(member=None)
    assert not any("assignee" in row["review"] for row in owner.rows())
    document = document_at(team.chat.collection, "b.md")
    restrict(actor=None, target=document)
    set_role(document, owner.member, DocumentRole.READER)
    assert "may not read" in assign(400, member=reviewer.email)["detail"]


def test_only_untouched_rows_of_proved_documents_are_accepted_together(member, client):
    files = FILES | {"a.md": proved_invoice("Cable", "Plug", "Desk")}
    owner = Team(member, client, files, "List every line item with description and amount").owner
    owner.post("reject", row=owner.keys()[0])
    assert owner.post("accept-proved", 200) == {"rows": 2}
    assert owner.states() == ["rejected", "checked", "checked", "open"]


def test_an_invoice_that_came_twice_needs_a_look_and_is_not_accepted_with_the_proved(member):
    paths = QUARTER.glob("rechnungen/*/*")
    collection = make_collection(member, {path.name: path.read_bytes() for path in paths})
    table = made(member, collection, template_with_id("invoices").plan)
    url, client = f"/tables/{table.pk}/", signed_in(member)

    def numbers(query):
        cells = r'<td data-column="1" class=""><div><span class="value">([^<]+)'
        return re.findall(cells, client.get(f"{url}rows/?{query}").text)

    # The others have another IBAN, or are a down payment and its final invoice.
    twice, others, page = ["RE-2026-1041"] * 2, ["RE-2026-1188", "A-310", "S-344"], client.get(url).text
    assert numbers("only=look") == numbers("sort=look")[:5] == twice + others
    assert "5 need a look" in page
    assert (page.count("mark-look"), page.count("mark-credit")) == (5, 1)
    client.post(f"{url}decide/", {"action": "accept"})
    assert numbers("only=checked") == ["88213", "GS-2026-077"]
    assert numbers("only=look") == twice + others
    restrict(actor=None, target=document_at(collection, "scan_0007.pdf"))
    assert numbers("only=look") == others
    client.post(f"{url}decide/", {"action": "accept"})
    assert sorted(numbers("only=checked")) == ["88213", "GS-2026-077", "RE-2026-1041"]


@pytest.mark.parametrize(
    ("record", "columns", "same"),
    [
        ("Rechnungsposition", "Text Betrag", True),
        ("thing that was billed", "Description Amount VAT", True),
        ("clause", "Description Amount", False),
        ("employee", "Name Amount", False),
    ],
)
def test_a_record_that_is_worded_differently_is_still_the_same(record, columns, same):
    def plan(words, names):
        return Plan(unit="record", record=words, columns=[Column(name=name) for name in names.split()])

    assert same_records(plan("invoice line", "Description Amount"), plan(record, columns)) == same


def test_decisions_stay_when_a_model_words_the_record_differently_in_a_follow_up(member, model_server):
    make_collection(member, {"a.md": proved_invoice("Cable", "Plug")})
    chat, model_server.respond = asking.Chat.of(member), asking.scripted()
    findings = chat.ask().findings
    edit_actions.reject_rows(actor=member, findings=findings, keys=[table_of(findings).rows[0].key])
    model_server.respond = asking.scripted(record="thing that was billed")
    followed = chat.ask("Once more, please, and with care").findings
    assert followed.plan.record == "thing that was billed"
    assert [row.state for row in table_of(followed).rows] == ["rejected", "open"]


def test_a_refusal_in_a_later_batch_takes_back_the_earlier_ones(team, monkeypatch):
    monkeypatch.setattr("tables.results.edit_writer.BATCH", 2)
    owner, last = team.owner, team.owner.rows()[-1]
    team.join(Role.REVIEWER).post("correct", row=last["key"], column=team.amount, value="1")
    owner.post("reject", 409, rows=owner.keys(), stamps={last["key"]: last["stamp"]})
    assert owner.states() == ["open"] * 4
    owner.post("reject", rows=owner.keys())
    assert owner.states() == ["rejected"] * 4
