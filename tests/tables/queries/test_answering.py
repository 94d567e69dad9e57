import pytest
from django.utils import translation

from agents.blueprints import enable_blueprint
from agents.universal.models import QueryResult
from agents.universal.queries import queries_of
from knowledge.sharing import restrict
from tables.queries.in_chat import state_of
from tables.results import edit_actions
from tables.results.access import open_table
from tables.results.as_html import render_result
from tables.results.as_markdown import as_markdown
from tables.results.loader import table_of
from tables.results.locales import formats_of
from tables.saving import delete_table
from tests.support.asking import LINES, Chat, invoice, invoices, scripted
from tests.support.factories import document_at, make_collection
from tests.support.model_server import call
from tests.support.universal import agent_chat, appendix_of, html_of, tool_replies
from tests.support.web import signed_in

FILES = {
    "a.md": invoice("Cable", "Plug", date="2025-01-05"),
    "b.md": invoice("Desk", date="2025-02-05"),
    "c.md": invoice("Lamp", date="2025-02-06").replace("EUR", "USD"),
    "d.md": invoice("Chair", seller="Beta AG", date="2025-02-07"),
}


def result(answered):
    (query,) = queries_of(answered.run, answered.scope)
    return query


def test_sums_per_vendor_and_month_keep_currencies_apart_and_count_a_copy_once(member):
    collection = make_collection(member, FILES | {"copy.md": FILES["a.md"]})
    chat = Chat.of(member, rows_per_answer=2)
    chat.ask(f"{LINES} and Currency")
    answered = chat.ask("Summe pro Lieferant und Monat")
    assert result(answered).columns == ["Verkäufer", "Monat", "Währung", "Summe (Amount)"]
    assert result(answered).rows == [
        ["Acme GmbH", "2025-01", "EUR", "20.00"],
        ["Acme GmbH", "2025-02", "EUR", "10.00"],
        ["Acme GmbH", "2025-02", "USD", "10.00"],
        ["Beta AG", "2025-02", "EUR", "10.00"],
    ]
    assert "```sql\nSELECT" in as_markdown(answered.message, answered.scope).markdown
    assert [row[2:] for row in result(chat.ask("top 1")).rows] == [["EUR", "20.00"], ["USD", "10.00"]]
    with translation.override("de"):
        assert ">20,00<" in render_result(answered.run.message, answered.scope)
    assert "Beta AG" in render_result(answered.run.message, answered.scope)

    restrict(actor=None, target=document_at(collection, "d.md"))
    assert "Beta AG" not in render_result(answered.run.message, answered.scope)
    assert result(chat.ask("sum per vendor")).rows == [
        ["Acme GmbH", "EUR", "30.00"],
        ["Acme GmbH", "USD", "10.00"],
    ]


def test_edits_count_and_uncertain_rows_stand_apart(member):
    make_collection(member, {"a.md": invoice("Hardware kit", "Hardware box", "Cable")})
    chat = Chat.of(member)
    findings = chat.ask("List all line items about hardware with Description and Amount").findings
    first, second, _uncertain = table_of(findings).rows
    place = {"actor": member, "findings": findings}
    edit_actions.correct_cell(
        **place, row=first, column=findings.plan.columns[1], text="0.10", formats=formats_of("en")
    )
    edit_actions.reject_rows(**place, keys=[second.key])
    query = result(chat.ask("sum"))
    assert query.rows == [["EUR", "uncertain", "10.00"], ["EUR", "yes", "0.10"]]
    assert "Rejected rows, which do not count: 1." in query.notes


def test_a_total_counts_once_per_document_and_unread_parts_are_named(member):
    make_collection(member, invoices(5, rows=2))
    chat = Chat.of(member, files_per_answer=3)
    chat.ask("List every line item with Description and Subtotal")
    query = result(chat.ask("sum of subtotal"))
    assert query.rows == [["EUR", "60.00"]]
    assert "Documents that have not been read yet (2): 04.md; 05.md." in query.notes
    chat.ask("run everything")
    assert result(chat.ask("sum of subtotal")).rows == [["EUR", "100.00"]]


def test_a_model_fixes_its_query_also_below_the_universal_agent(member, model_server):
    make_collection(member, FILES)
    enable_blueprint(actor=None, name="knowledge-extraction")
    chat, reader = agent_chat(member), scripted()
    model_server.respond = lambda request: (
        "Done." if "You answer requests" in request.text else reader(request)
    )
    model_server.queue(call("extract_table", request=LINES))
    chat.ask(LINES)
    good = 'SELECT currency, sum("Amount") FROM result GROUP BY 1 ORDER BY 1'
    tries = ("SELECT nothing FROM result", 'SELECT sum("Amount") FROM result', good)
    model_server.queue(call("extract_table", request="sum"), *(call("query_table", sql=sql) for sql in tries))
    answered = chat.ask("And the sum?")
    failed, mixed = tool_replies(model_server.requests[-2])
    assert "The query failed" in failed
    assert "different currencies" in mixed
    assert "EUR | 40.00" in tool_replies(model_server.requests[-1])[0]
    assert appendix_of(answered).extra["queries"][0]["rows"] == [["EUR", "40.00"], ["USD", "10.00"]]
    assert "GROUP BY 1" in html_of(answered)


@pytest.mark.parametrize("stored_by_earlier_release", [False, True])
def test_a_query_follows_a_later_rejection_and_correction(member, stored_by_earlier_release):
    collection = make_collection(member, {"a.md": invoice("Cable", "Plug"), "b.md": invoice("Desk")})
    chat = Chat.of(member)
    findings = chat.ask(LINES).findings
    asked = chat.ask("sum per file")
    if stored_by_earlier_release:
        QueryResult.objects.update(revisions=None, extraction=None)
    assert [row[-1] for row in result(asked).rows] == ["20.00", "10.00"]
    client, url = signed_in(member), f"/tables/queries/{asked.run.pk}/"
    state = {"state": state_of(asked.run)}
    assert client.get(url, state).status_code == 204
    first, second, _third = table_of(findings).rows
    place = {"actor": member, "findings": findings}
    edit_actions.reject_rows(**place, keys=[second.key])
    assert "20.00" not in client.get(url, state).text
    edit_actions.correct_cell(
        **place, row=first, column=findings.plan.columns[-1], text="1.50", formats=formats_of("en")
    )
    assert "1.50" in as_markdown(asked.message, asked.scope).markdown
    assert client.get(url, {"query": 1, "form": "csv"}).text.splitlines()[1] == "a.md,EUR,1.50"
    assert 'class="chart-bars"' in render_result(asked.run.message, asked.scope)
    document_at(collection, "b.md").delete()
    assert result(asked).columns is None
    assert client.get(url, {"query": 1, "form": "csv"}).status_code == 404


def test_an_agents_query_over_a_saved_table_follows_it_and_ends_with_it(member, table, model_server):
    sql = f"SELECT count(*) FROM table_{table.pk}"
    model_server.queue(call("query_tables", sql=sql), "Done.")
    asked = agent_chat(member).ask("How many?")
    assert result(asked).rows == [[5]]
    found = open_table(member, table.pk).findings
    edit_actions.reject_rows(actor=member, findings=found, keys=[table_of(found).rows[0].key])
    assert result(asked).rows == [[4]]
    delete_table(actor=member, table=table)
    assert result(asked).columns is None
