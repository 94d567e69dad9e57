"""Matching from the chat, from other agents, and by the command."""

import json

import pytest
from django.core.management import CommandError, call_command

from agents.blueprints import blueprint_named
from agents.tools import ToolContext, call_tool, library
from extraction.planning.request.doubts import NotUnderstood
from knowledge import terminal as import_terminal
from knowledge.scope import Scope
from ops.management.commands import match as command
from tables.matching.answers import result_of
from tables.matching.models import Match
from tables.matching.requests import wanted_match
from tables.results.models import Table
from tests.support.asking import Chat
from tests.support.factories import as_files, drain
from tests.support.model_server import call
from tests.tables.matching.conftest import QUARTER, quarter_files


@pytest.mark.parametrize(
    ("request_", "left", "right"),
    [
        ("Gleiche die Rechnungen mit dem Kontoauszug ab", "invoices", "bookings"),
        ("Bitte den Kontoauszug mit allen Eingangsrechnungen abgleichen!", "invoices", "bookings"),
        ("Abgleich der offenen Posten mit der Bank", "open_items", "bookings"),
        ("Gleiche die Positionen der Rechnungen mit den Bestellungen ab.", "invoices", "orders"),
        ("Prüfe die Rechnungen gegen die Preisliste", "invoices", "prices"),
        ("Match the invoices to the bank statements", "invoices", "bookings"),
        ("Reconcile invoices and payments", "invoices", "bookings"),
        ("Check our invoice lines against the purchase orders", "invoices", "orders"),
    ],
)
def test_a_request_names_the_two_sides(request_, left, right):
    wanted = wanted_match(request_, "de")
    assert (wanted.left.holds, wanted.right.holds) == (left, right)


def test_a_restriction_is_kept_or_refused_and_never_passed_over():
    wanted = wanted_match("Gleiche die Rechnungen aus 2026 im Ordner eingang mit dem Kontoauszug ab", "de")
    assert (wanted.left.years, wanted.left.folders) == ([2026], ["eingang"])
    with pytest.raises(NotUnderstood):
        wanted_match("Gleiche die roten Rechnungen mit dem Kontoauszug ab", "de")
    with pytest.raises(NotUnderstood):
        wanted_match(f"Match the invoices{' in the folder a' * 30} against the bank statement", "en")
    assert wanted_match("Vergleiche die Verträge mit den Bestellungen", "de") is None
    assert wanted_match("Alle Rechnungen mit Bestellung", "de") is None


@pytest.mark.parametrize(
    ("request_", "language"),
    [
        ("Match the 2025 invoices from Acme against the bank statement", "en"),
        ("Match Acme's 2025 invoices with the bank statement", "en"),
        ("Gleiche die Acme-Rechnungen von 2025 mit dem Kontoauszug ab", "de"),
    ],
)
def test_a_year_or_a_seller_may_stand_before_the_side(request_, language):
    left = wanted_match(request_, language).left
    assert (left.years, left.terms) == ([2025], ["Acme"])


def pairings(answer):
    result = result_of(answer.run, answer.scope)
    return [
        (
            each.place,
            *([i.number or i.text for i in side if not i.copy_of] for side in (each.left, each.right)),
        )
        for each in result.pairings
    ]


PAYMENTS = [
    ("differs", ["RE-2026-1041"], ["RE-2026-1041 Kd 7712", "RE 2026 1041"]),
    ("left_only", ["88213"], []),
    ("left_only", ["S-344"], []),
    ("right_only", [], ["Miete Dezember"]),
    ("matched", ["A-310"], ["Abschlag A-310"]),
    ("matched", ["RE-2026-1188", "GS-2026-077"], ["RE-2026-1188 abzgl GS-2026-077"]),
]


def test_the_chat_matches_a_quarters_payments_and_asking_again_finds_the_same_match(member, quarter):
    answer = Chat.of(member).ask("Gleiche die Rechnungen mit dem Kontoauszug ab")
    assert pairings(answer) == PAYMENTS
    twice, _open, final = result_of(answer.run, answer.scope).pairings[:3]
    assert ([bool(item.copy_of) for item in twice.left], final.left[0].amount) == ([False, True], 7616)
    assert answer.prose.startswith("Hier ist der Abgleich")
    chat = Chat.of(member)
    chat.ask("Reconcile the invoices with the bank statement")
    again = chat.ask("Match all invoices against the bank")
    assert (Match.objects.count(), pairings(again)) == (2, PAYMENTS)
    appendix = blueprint_named("knowledge-extraction").as_markdown(again.message, again.scope)
    assert "Paid twice: 4,047.19 too much." in appendix.markdown.replace("\\", "")
    assert appendix.extra["match"]["counts"]["matched"] == 2


def test_the_chat_matches_lines_with_orders(member, quarter):
    result = result_of(
        (answer := Chat.of(member).ask("Match the invoices against the orders")).run, answer.scope
    )
    differences = [(d.field, d.left, d.right) for each in result.pairings for d in each.differences]
    assert [tuple(map(str, each)) for each in differences] == [
        ("quantity", "120", "100"),
        ("price", "67.90", "62.50"),
    ]
    assert [(len(each.left), each.right[0].order) for each in result.pairings if each.place == "matched"] == [
        # The invoice's line, the same in its scan, and the returned sheets.
        (3, "B-4501"),
        (1, "B-4522"),
    ]
    alone = {
        each.left[0].text: each.reasons[0].code
        for each in result.pairings
        if each.place == "left_only" and not each.left[0].copy_of
    }
    assert alone.pop("Fracht") == "not_ordered"
    assert (len(alone), set(alone.values())) == (7, {"no_order"})


def test_attached_files_are_matched_and_a_profiles_filter_holds(member, quarter):
    filtered = Chat.of(member, path_filter="rechnungen/2026-12/**").ask("Reconcile invoices and payments")
    assert [left for _place, left, _right in pairings(filtered) if left] == [["S-344"]]
    files = {path: data for path, data in quarter_files().items() if "abschlag" in path or "bank" in path}
    attached = Chat.of(member).ask("Reconcile invoices and payments", files=as_files(files))
    assert [left for _place, left, _right in pairings(attached) if left] == [["A-310"]]


def test_a_model_can_ask_for_a_match_and_is_held_to_the_folders_that_exist(member, quarter, model_server):
    model_server.queue(
        call("match", left={"holds": "invoices", "folders": ["none"]}, right={"holds": "bookings"})
    )
    assert "no folder “none”" in Chat.of(member).ask("Which invoices are unpaid?").run.error
    assert not Table.objects.exists()


def test_the_tool_matches_saved_tables_within_the_callers_scope(member, quarter):
    match = result_of(
        (answer := Chat.of(member).ask("Reconcile invoices and payments")).run, answer.scope
    ).match
    arguments = {
        "left": match.left_table_id,
        "right": match.right_table_id,
        "kind": "payments",
        "only": "left_only",
    }
    scope = Scope.for_member(member).narrow(path_filter="rechnungen/2026-12/**")
    result = call_tool(library["match_tables"], arguments, ToolContext(scope))
    assert [group["left"][0].split(",")[0] for group in result.data["groups"]] == ["S-344"]
    assert "88213" not in result.text


@pytest.fixture
def run_match(db, capsys, monkeypatch):
    monkeypatch.setattr(import_terminal.ReadingProgress, "wait", lambda _self, **_how: drain())
    monkeypatch.setattr(command, "sleep", lambda seconds: drain())

    def run(left, right, *options):
        call_command("match", str(QUARTER / left), str(QUARTER / right), *options)
        return capsys.readouterr().out

    return run


def test_the_command_prints_in_the_shells_language(run_match, monkeypatch):
    monkeypatch.setenv("LC_ALL", "de_DE.UTF-8")
    assert "ohne Gegenstück" in run_match("rechnungen", "bank", "--kind", "payments")


def test_the_command_gives_every_row_of_both_sides(run_match):
    data = json.loads(run_match("rechnungen", "bank", "--kind", "payments", "--format", "json"))
    for side, count in (("left", 7), ("right", 5)):
        assert sum(len(group[side]) for group in data["groups"]) + len(data[f"{side}_only"]) == count
    assert [row["cells"]["Amount due"]["value"] for row in data["left_only"]] == ["647.20", "7616.00"]
    assert "67.90 billed, 62.50 agreed" in run_match("rechnungen", "bestellungen", "--kind", "order-lines")
    with pytest.raises(CommandError, match="no rows of its kind"):
        run_match("rechnungen", "bestellungen", "--kind", "payments")
    with pytest.raises(CommandError, match="no file or folder"):
        run_match("rechnungen", "none", "--kind", "payments")
