"""What errors, instructions and reviewed answers carry to other people and to later steps."""

from agents.tools import ToolContext, call_tool, library
from knowledge.scope import Scope
from knowledge.seen_documents import may_read_all_seen
from tests.support.factories import document_at, make_collection
from tests.support.reviews import reviewing
from tests.support.workflows import ai, appendix_of, folder_loop, html_of, item_in, list_loop, listing
from workflows import definition as d
from workflows.review import decisions
from workflows.steps import material
from workflows.validation import check


def test_an_sql_error_that_quotes_a_cell_counts_as_reading_its_table(member, group, reviewer, model_server):
    wages = make_collection(member, {"wages.csv": "name,wage\nwombatpeak,5\n"}, datasets=True)
    failing = "SELECT name::INT FROM wages"
    arguments = {"collection": wages.name, "sql": failing}
    result = call_tool(library["execute_sql"], arguments, ToolContext(Scope.for_member(member)))
    assert "wombatpeak" in result.text
    assert list(result.documents) == [document_at(wages, "wages.csv").pk]

    model_server.queue({"entries": ["one"]})
    loop = list_loop(d.CalculationStep(id="sum", sql=failing))
    run = reviewing(member, before=[listing(), loop], group=group.pk)
    assert "wombatpeak" in html_of(run.answered)
    assert not may_read_all_seen(run.answered.run, Scope.for_member(reviewer))


def test_braces_in_an_instruction_are_no_placeholder(member, canteens, model_server, monkeypatch):
    run = reviewing(member)
    monkeypatch.setattr(material, "WHOLE_DOCUMENTS", 0)
    model_server.queue("Dear {{name}}.")
    run.do(decisions.revise, instruction="Begin with {{name}}.")
    assert run.texts[0] == "Dear {{name}}."


def test_a_sum_names_the_answers_that_a_review_has_left_without_values(member, canteens, model_server):
    model_server.respond = lambda request: {"price": 4 if item_in(request) == "North" else 3}
    price = ai("price", output="structured", fields=[d.OutputField(name="price", type="number")])
    tables = [d.ListTable(name="prices", step="review")]
    total = d.CalculationStep(id="total", sql="SELECT sum(price) FROM prices", tables=tables)
    listed = d.ReportStep(id="listed", introduction="{{review.price}}", parts=[d.Link(step="total")])
    run = reviewing(member, before=[folder_loop(price)], after=[total, listed])
    run.do(decisions.edit, 2, text="It costs 5.")
    run.confirm()
    assert "have no values (1): South" in appendix_of(run.answered).markdown
    assert appendix_of(run.answered).extra["steps"][-1]["state"] == "done"


def test_the_editor_warns_of_a_link_that_goes_around_the_review(tenant):
    def warnings(**report):
        steps = [folder_loop(), d.ReviewStep(id="review"), d.ReportStep(id="report", **report)]
        return [fault.field for fault in check(d.Definition(steps=steps)).warnings]

    assert warnings(parts=[d.Link(step="review")]) == []
    assert warnings(parts=[d.Link(step="loop")], closing="{{loop}}") == ["parts", "closing"]
