"""The table through its routes, on answers of the real pipeline."""

import csv
import io
import re

import lxml.html
import openpyxl
import pytest
from django.urls import reverse

from agents.blueprints import enable_blueprint
from agents.profiles import add_profile
from agents.threads import ask, start_thread
from knowledge.documents import delete_document
from knowledge.scope import Scope
from knowledge.sharing import restrict
from tables.results.as_html import render_result
from tables.results.models import Edit
from tenants.models import AuditEntry
from tests.support.factories import document_at, drain, make_collection, make_member, step

REQUEST = "List every line item with description, quantity and amount"
GERMAN = {"Accept-Language": "de-DE"}


def invoice(number, *lines):
    rows = "".join(f"| {name} | 1 | 19% | {amount} |\n" for name, amount in lines)
    head = f"# Invoice\n\nInvoice number: {number}\nDate: 2025-03-14\nCurrency: EUR\n\n"
    return f"{head}| Description | Quantity | VAT rate | Amount |\n|---|---|---|---|\n{rows}"


FILES = {
    "a.md": invoice("A-1", ("Cable", "10.00 EUR"), ("Cable", "10.00 EUR"), ("Hardware dock", "1,200.00 EUR")),
    "b.md": invoice("B-1", ("Zebrafinch 1 < 2 & co", "5.00 EUR")),
}


class Chat:
    def __init__(self, member, client, files=FILES, **settings):
        self.client, self.collection = client, make_collection(member, files)
        enable_blueprint(actor=None, name="knowledge-extraction")
        profile = add_profile(
            actor=None,
            slug="tables",
            template="document-tables",
            collections=[self.collection],
            settings=settings,
        )
        self.thread = start_thread(member=member, profile=profile)
        client.force_login(member.user)

    def ask(self, text=REQUEST):
        self.message = ask(thread=self.thread, text=text)
        drain()
        self.message.run.refresh_from_db()
        self.url = reverse("results:table", args=[self.message.run_id])
        return self

    def page(self, headers=None, **query):
        return self.client.get(self.url, query, headers=headers).text

    def cell(self, row, column=2):
        keys = re.findall(r'data-row="([^"]+)', self.page())
        return f"{self.url}cells/{keys[row]}/{column}/"

    def sum(self, **query):
        return re.findall(r"data-sum>([^<]*)", self.page(**query))[-1]

    def json(self):
        return self.client.get(f"{self.url}table.json").json()

    def amounts(self):
        name = next(column["name"] for column in self.json()["columns"] if column["name"].lower() == "amount")
        return [row["cells"][name]["value"] for row in self.json()["rows"]]


@pytest.fixture
def chat(member, client):
    return Chat(member, client).ask()


def test_the_table_shows_text_as_text_and_numbers_in_the_viewers_locale(chat):
    assert "Zebrafinch 1 &lt; 2 &amp; co" in chat.page()
    assert (chat.sum(), chat.sum(headers=GERMAN)) == ("1,225.00 EUR", "1.225,00 EUR")
    assert "The sums cover all rows." in chat.page()
    assert chat.sum(q="cable") == "20.00 EUR"
    assert "The sums cover the filtered rows: 2 of 4." in chat.page(q="cable")
    assert "“lots” is not a number" in chat.page(**{"f-2": "> lots"})


def test_a_cell_opens_its_own_place_with_the_printed_header(chat):
    html = chat.client.get(chat.cell(1)).text
    before, after = html.split("<mark data-current>10.00")
    assert "<dd>Amount</dd>" in before
    assert (before.count("<td>Cable"), after.count("<td>Cable")) == (2, 0)


def test_a_correction_keeps_the_original_reaches_sums_and_exports_and_can_be_undone(chat, member):
    refused = chat.client.post(chat.cell(1), {"value": "12.5"}, headers=GERMAN)
    assert "„12.5“ ist keine Zahl" in refused.text
    assert not Edit.objects.exists()
    chat.client.post(chat.cell(1), {"value": "1.012,50"}, headers=GERMAN)
    assert chat.sum() == "2,227.50 EUR"
    corrected = list(chat.json()["rows"][1]["cells"].values())[2]["corrected"]
    assert (corrected["by"], corrected["original"]["value"]) == (member.user.email, "10.00")
    book = openpyxl.load_workbook(io.BytesIO(chat.client.get(f"{chat.url}table.xlsx").content))
    assert (book["Rows"]["D3"].value, book["Rows"]["E3"].value) == (1012.5, 1012.5)
    assert [cell.value for cell in book["Changes"][2]][4:6] == ["10.00", "1,012.50"]
    chat.client.post(chat.cell(1), {"undo": Edit.objects.get().pk})
    assert chat.sum() == "1,225.00 EUR"


def test_uncertain_rows_count_once_confirmed_and_leave_the_exports_once_rejected(member, client):
    chat = Chat(member, client).ask(
        "List all line items about hardware with description, quantity and amount"
    )
    assert chat.sum() == "1,200.00 EUR"
    assert "<div data-apart>25.00 EUR" in chat.page()
    client.post(chat.cell(0), {"verdict": "confirm"})
    client.post(chat.cell(1), {"verdict": "reject"})
    assert chat.sum() == "1,210.00 EUR"
    rows = list(csv.DictReader(io.StringIO(client.get(f"{chat.url}table.csv").content.decode("utf-8-sig"))))
    assert [row["Match"] for row in rows] == ["confirmed", "yes", "uncertain"]
    assert [row["match"] for row in chat.json()["rows"]] == ["yes", "yes", "uncertain"]
    assert chat.ask("add the VAT rate").sum() == "1,210.00 EUR"
    assert len(chat.amounts()) == 3
    assert chat.ask(REQUEST).sum() == "1,225.00 EUR"


def test_changes_survive_a_follow_up_that_adds_a_column(chat):
    chat.client.post(chat.cell(1), {"value": "11"})
    chat.client.post(chat.cell(2), {"verdict": "reject"})
    entry = chat.cell(3).split("/")[-3].split("-")[0]
    assert "at least one value" in chat.client.post(f"{chat.url}new-row/", {"entry": entry}).text
    chat.client.post(f"{chat.url}new-row/", {"entry": entry, "value-0": "Freight", "value-2": "7.50"})
    chat.ask("add the VAT rate")
    assert len(chat.json()["columns"]) == 4
    assert chat.amounts() == ["10.00", "11", "5.00", "7.50"]
    assert chat.sum() == "33.50 EUR"


def test_downloads_hold_the_rows_beyond_the_limit_and_are_audited(member, client):
    chat = Chat(member, client, rows_per_answer=2).ask()
    assert (chat.sum(), chat.sum(all=1)) == ("20.00 EUR", "1,225.00 EUR")
    assert "only the rows of this answer" in chat.page()
    assert 'data-send="continue"' in chat.page()
    assert len(client.get(f"{chat.url}table.csv").content.splitlines()) == 5
    copied = client.post(f"{chat.url}copy/?all=1&q=dock").json()["text"]
    assert copied.splitlines()[1].startswith("Hardware dock\t1\t1200.00\tEUR")
    exports = AuditEntry.objects.filter(action="table.exported").order_by("pk")
    assert [(each.details["format"], each.details["rows"]) for each in exports] == [
        ("csv", 4),
        ("clipboard", 1),
    ]


def test_a_table_without_a_limit_shows_its_first_rows_until_it_has_ended(member, client, monkeypatch):
    monkeypatch.setattr("tables.results.current_table.MOST_LIVE_ROWS", 2)
    chat = Chat(member, client, rows_per_answer=0)
    url = reverse("results:table", args=[ask(thread=chat.thread, text=REQUEST).run_id])
    shown = [client.get(url).text.count("data-row=") for _ in iter(step, False)]
    assert shown[-2:] == [2, 4]


def test_rows_sources_edits_and_exports_follow_todays_rights(chat):
    cell = chat.cell(3, 0)
    chat.client.post(cell, {"value": "Zebrafinch, corrected"})
    restrict(actor=None, target=document_at(chat.collection, "b.md"))
    texts = [chat.page(), chat.page(all=1), str(chat.json()), chat.client.post(f"{chat.url}copy/").text]
    texts += [chat.client.get(f"{chat.url}{tail}").text for tail in ("table.csv", "new-row/")]
    assert not [text for text in texts if "Zebrafinch" in text or "b.md" in text]
    assert chat.sum() == "1,220.00 EUR"
    assert chat.client.get(cell).status_code == chat.client.post(cell, {"value": "x"}).status_code == 404
    assert chat.client.post(chat.cell(0), {"undo": Edit.objects.get().pk}).status_code == 404


def test_edits_go_with_their_document(chat, member):
    chat.client.post(chat.cell(0), {"value": "1"})
    chat.client.post(chat.cell(3), {"value": "2"})
    delete_document(actor=member, document=document_at(chat.collection, "b.md"))
    assert [edit.cell_data["value"] for edit in Edit.objects.all()] == ["1"]


def test_another_person_gets_only_their_own_rows_and_no_controls(chat, tenant):
    html = render_result(chat.message, Scope.for_member(make_member(tenant)))
    assert not re.search("Cable|a\\.md|data-sheet", html)


def test_identical_files_are_marked_and_count_once(member, client):
    chat = Chat(member, client, {"a.md": FILES["a.md"], "again/a.md": FILES["a.md"]}).ask()
    assert chat.sum() == "1,220.00 EUR"
    assert chat.page().count('class="copy"') == 3


def test_a_last_part_without_rows_offers_the_download_of_all_rows(member, client):
    files = {"a.md": FILES["a.md"], "z.md": "# Notice\n\nThe office is closed on Friday."}
    chat = Chat(member, client, files, files_per_answer=1).ask().ask("continue").ask("continue")
    page = lxml.html.fromstring(chat.page())
    assert not page.xpath("//tbody/tr")
    (link,) = page.xpath("//a[@download and .='CSV' and not(ancestor::*[@hidden])]/@href")
    assert "Hardware dock" in client.get(link).getvalue().decode()
