"""Ranks, the order of uncertain rows, and confirming a block of them."""

import pytest

from extraction.models import Extraction
from tables.results import edit_actions
from tables.results.loader import load_table, table_of
from tests.support.asking import Chat, scripted
from tests.support.embedding import FakeEmbedder, use_embedder
from tests.support.factories import make_collection
from tests.support.with_model import model  # noqa: F401


def bill(title, currency="EUR", **amounts):
    lines = "".join(f"| {name} | 1 | {amount}.00 |\n" for name, amount in amounts.items())
    table = f"| Description | Quantity | Amount |\n| --- | --- | --- |\n{lines}"
    return f"# {title}\n\n{table}\nTotal: {sum(amounts.values())}.00 {currency}\n"


@pytest.fixture
def chat(member):
    files = {
        "a.md": bill("Invoice 1", Coffee=5, Monitor=300, Training=900),
        "b.md": bill("Invoice 2", Paper=20, Laptop=1200),
        "c.md": bill("Credit note 3", Refund=2000),
    }
    make_collection(member, files)
    return Chat.of(member, rows_per_answer=0)


def names(table):
    return [row.cells["Description"].value for row in table.rows]


def test_a_rank_holds_over_all_documents_and_a_rejected_row_frees_its_place(chat, member):
    answer = chat.ask("The 2 most expensive line items")
    table = load_table(answer.run, answer.scope)
    assert names(table) == ["Laptop", "Training"]
    assert "the first 2 by “Amount”" in answer.text
    edit_actions.reject_rows(actor=member, findings=answer.findings, keys=[table.rows[0].key])
    assert names(table_of(answer.findings)) == ["Laptop", "Training", "Monitor"]


def test_a_model_can_plan_a_rank(chat, model):  # noqa: F811
    model.respond = scripted(rank={"column": "amount", "count": 1})
    assert names(table_of(chat.ask("The most expensive item").findings)) == ["Laptop"]


def test_uncertain_rows_are_ordered_by_similarity_and_a_block_is_confirmed(chat, member, monkeypatch):
    use_embedder(monkeypatch, FakeEmbedder(synonyms={"laptop": "hardware", "monitor": "hardware"}))
    findings = chat.ask("All line items about hardware").findings
    table = table_of(findings)
    assert names(table)[:2] == ["Monitor", "Laptop"]
    edit_actions.check_rows(actor=member, findings=findings, keys=[row.key for row in table.rows[:2]])
    assert [row.uncertain for row in table_of(findings).rows] == [False, False, True, True, True, True]


def test_without_an_embedding_model_the_order_stays(chat):
    table = table_of(chat.ask("All line items about hardware").findings)
    assert names(table) == ["Coffee", "Monitor", "Training", "Paper", "Laptop", "Refund"]


def test_typed_sql_and_words_that_are_not_understood_start_no_extraction(chat):
    assert "there is none yet" in chat.ask("SELECT * FROM invoices").prose
    assert "do not understand “unpaid”" in chat.ask("All unpaid invoices").prose
    assert not Extraction.objects.exists()
    chat.ask("All line items")
    assert "is called “result”" in chat.ask("SELECT * FROM invoices").prose
    assert "result of a query" in chat.ask("select count(*) from result").prose
    assert Extraction.objects.count() == 1
