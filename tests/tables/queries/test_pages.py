import io
import re

import openpyxl
import pytest

from tables.results import edit_actions
from tests.support.factories import make_collection
from tests.support.following import findings, rows
from tests.support.web import signed_in

SALES = "Datum;Kunde;Betrag;Währung\n" + "".join(
    f"0{month}.0{month}.2025;{name};{amount};{currency}\n"
    for month, name, amount, currency in [
        (1, "=Nord", "1.200,50", "EUR"),
        (2, "=Nord", "300,00", "EUR"),
        (3, "<b>Süd", "50,25", "EUR"),
        (3, "<b>Süd", "7,00", "USD"),
    ]
)
DATASET = "/tables/datasets/figures/ask/?table=sales"


def cells(response):
    assert response.status_code == 200
    body = response.text.partition("<tbody>")[2]
    return [re.findall(r"<td[^>]*>(.*?)</td>", row) for row in re.findall(r"<tr>(.*?)</tr>", body)]


def captions(response):
    return re.findall(r"<figcaption>(.*?)</figcaption>", response.text)


@pytest.fixture
def figures(member):
    return make_collection(member, {"sales.csv": SALES}, name="figures", datasets=True)


def test_a_question_beside_a_table_has_a_chart_for_each_currency_and_follows_a_rejection(member, table):
    client, url = signed_in(member), f"/tables/{table.pk}/ask/"
    assert "Sum per supplier and month" in client.get(url).text
    asked = client.post(url, {"text": "Summe je Lieferant und Monat"}, headers={"Accept-Language": "de"})
    assert cells(asked) == [
        ["Acme GmbH", "Jan. 2025", "EUR", "20,00"],
        ["Acme GmbH", "Feb. 2025", "EUR", "10,00"],
        ["Acme GmbH", "Feb. 2025", "USD", "10,00"],
        ["Beta AG", "März 2025", "EUR", "10,00"],
    ]
    assert captions(asked) == ["Summe (Amount), EUR", "Summe (Amount), USD"]
    again = {"text": "sum", "revision": re.search(r'name="revision" value="(\d+)"', asked.text)[1]}
    assert client.post(url, again).status_code == 204
    edit_actions.reject_rows(
        actor=member, findings=findings(member, table), keys=[rows(member, table)[0].key]
    )
    assert cells(client.post(url, again)) == [["EUR", "30.00"], ["USD", "10.00"]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (" ", "Type a question"),
        ("Who cheats?", "Without a model"),
        ("DELETE FROM result", "Only a SELECT"),
        ("select nothing from result", "The query failed"),
        ("select sum(Amount) from result", "different currencies"),
        ("why " * 600, "at most 2000"),
    ],
    ids=range(6),
)
def test_what_cannot_be_answered_is_explained(member, table, text, message):
    assert message in signed_in(member).post(f"/tables/{table.pk}/ask/", {"text": text}).text


def test_a_dataset_is_asked_in_words_and_downloaded_with_its_texts_inert(member, figures):
    client = signed_in(member)
    assert DATASET in client.get("/datasets/figures/preview/?table=sales").text
    by_month = client.post(DATASET, {"text": "sum per month"})
    assert cells(by_month)[0] == ["Jan 2025", "EUR", "1,200.50"]
    assert by_month.text.count('class="chart-lines"') == 1
    asked = {"text": "Summe je Kunde"}
    assert "<b>" not in client.post(DATASET, asked).text
    csv = client.post(DATASET, asked | {"form": "csv"}, headers={"Accept-Language": "de"})
    assert csv.content.decode("utf-8-sig").splitlines()[-1] == "'=Nord;EUR;1500,50"
    book = openpyxl.load_workbook(io.BytesIO(client.post(DATASET, asked | {"form": "xlsx"}).content))
    assert [(cell.value, cell.data_type) for cell in book.active[4]] == [
        ("=Nord", "s"),
        ("EUR", "s"),
        (1500.5, "n"),
    ]
    for example in re.findall(r"data-example>(.*?)<", client.get(DATASET).text):
        assert cells(client.post(DATASET, {"text": example.replace("&quot;", '"')}))
