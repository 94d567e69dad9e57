"""Whatever a model replies, a table of documents that the rules prove is no worse than without it."""

import pytest

from extraction.planning.plain import is_plain
from extraction.planning.rule_planner import plan_request
from tests.support.asking import LINES, Chat, invoice, invoices, readings, scripted, select
from tests.support.factories import make_collection
from tests.support.model_server import call, cut_off, error
from tests.support.reading_model import ScriptedReader

PARTS = ["Part 1a", "Part 2a"]


@pytest.fixture
def model(model, monkeypatch):
    """Unlike in other tests, it does not get to plan plain requests."""
    monkeypatch.setattr("extraction.planning.planner.is_plain", is_plain)
    return model


@pytest.mark.parametrize(
    ("request_text", "expected"),
    [
        (LINES, True),
        ("Alle Rechnungspositionen 2025 über 500 EUR", True),
        ("Date and total of every invoice", True),
        ("All transactions", True),
        ("All line items about hardware", False),
        ("All line items that we could deduct from tax", False),
        ("Alle Rechnungen von Acme", False),
        ("All line items with description and colour", False),
        ("All contracts with their parties", False),
    ],
)
def test_a_request_is_plain_if_it_holds_no_word_that_takes_judgement(request_text, expected):
    assert is_plain(plan_request(request_text)) == expected


@pytest.mark.parametrize(
    "reply",
    [select(years=[1999]), select(row_conditions=[{"text": "blue"}]), call("reply", text="Hello!")],
    ids=["a year", "a condition", "words"],
)
def test_a_model_cannot_misplan_a_plain_request(member, model, reply):
    make_collection(member, invoices(2))
    model.respond = lambda request: reply

    answer = Chat.of(member).ask()

    assert (answer.values(), model.requests) == (PARTS, [])
    assert "2 proved" in answer.text
    assert "The request was planned by rules." in answer.text


@pytest.mark.parametrize(
    "reply",
    [
        "Here is your table: none.",
        cut_off("And so on, " * 50),
        "",
        error(400, "This model does not support tools"),
    ],
    ids=["words", "a loop", "nothing", "refused"],
)
def test_the_rules_plan_and_read_where_a_model_calls_no_tool_and_fills_no_form(member, model, reply):
    make_collection(member, invoices(2))
    model.respond = lambda request: reply if request.tools else "Sure!"
    chat = Chat.of(member)

    answer = chat.ask("List every line item with Description, Amount and Colour")

    assert (answer.values(), answer.values("Amount")) == (PARTS, ["10.00"] * 2)
    assert "The model gave no usable reply" in answer.text
    model.reset()
    Chat.of(member).ask("List every line item with Description, Amount and Colour")
    assert readings(model), "A reading without the model's part must not be cached."


def test_a_model_that_is_known_to_lack_tools_is_not_asked_for_a_plan(member, model, monkeypatch):
    monkeypatch.setenv("AUSLESE_MODEL_TOOLS", "0")
    make_collection(member, {"a.md": invoice("Desk", "Training")})
    model.respond = ScriptedReader(verdict=lambda line: "yes" if "Desk" in line else "no")

    answer = Chat.of(member).ask("List every line item about furniture")

    assert answer.values() == ["Desk"]
    assert not any(request.tools for request in model.requests)
    assert "Rows: furniture." in answer.text


def test_a_model_that_agrees_to_any_seller_adds_no_certain_row(member, model):
    make_collection(member, {"a.md": invoice("Desk"), "b.md": invoice("Lamp", seller="Borealis AG")})
    named = {"text": "from Acme", "operator": "eq", "subject": "seller", "values": ["Acme"]}
    model.respond = scripted(document_conditions=[named], row_conditions=[])

    answer = Chat.of(member).ask(f"{LINES} from Acme")

    assert [row.record.match for row in answer.findings.rows()] == ["yes", "uncertain"]


@pytest.mark.parametrize("variable", [("AUSLESE_MODEL_SMALL", "1"), ("AUSLESE_MODEL", "smollm2:1.7b")])
def test_a_small_model_neither_plans_nor_judges_what_the_rules_can(member, model, monkeypatch, variable):
    monkeypatch.setenv(*variable)
    make_collection(member, {"a.md": invoice("Desk", "Training"), "b.md": "Chair costs 5.00"})
    model.respond = ScriptedReader(rows=r"(?P<description>Chair) costs (?P<amount>[0-9.]+)")

    answer = Chat.of(member).ask(f"{LINES} about furniture")

    assert answer.values() == ["Desk", "Training", "Chair"]
    assert [row.record.match for row in answer.findings.rows()] == ["uncertain"] * 3
    assert not any(request.tools or "Desk" in request.text for request in model.requests)
    assert "too small to judge" in answer.text


def test_a_small_model_reads_only_what_the_rules_cannot_and_proves_nothing(member, model, monkeypatch):
    monkeypatch.setenv("AUSLESE_MODEL_SMALL", "1")
    listed = "| Description | Amount |\n| --- | --- |\n| Desk | 80.00 |\n| Lamp | 20.00 |"
    prose = "Hello, the Chair costs 5.00 and the Stool costs 7.00 as agreed.\n\nTotal: 12.00 EUR"
    make_collection(member, {"a.md": listed, "b.md": prose})
    model.respond = ScriptedReader(rows=r"(?P<description>Chair|Stool) costs (?P<amount>[0-9.]+)")

    answer = Chat.of(member).ask()

    assert answer.values() == ["Desk", "Lamp", "Chair", "Stool"]
    assert [row.record.match for row in answer.findings.rows()] == ["yes", "yes", "uncertain", "uncertain"]
    assert not any("Desk" in request.text for request in model.requests)
    assert "A small model read this document" in answer.text
    assert "proved" not in answer.text


def test_a_small_model_without_a_usable_reply_leaves_the_document_to_review(member, model, monkeypatch):
    monkeypatch.setenv("AUSLESE_MODEL_SMALL", "1")
    make_collection(member, {"a.md": "Hello, the chair costs 5.00 as agreed."})
    model.respond = lambda request: "Sure!"

    assert "some may be missing" in Chat.of(member).ask().text
