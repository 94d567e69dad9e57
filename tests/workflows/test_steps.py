import re

import pytest

from agents.models import Loop
from jobs.models import Run
from providers.models import Endpoint
from tenants.errors import Refusal
from tests.support.factories import as_files, folder_at, make_collection, step
from tests.support.model_server import call, calls, cut_off
from tests.support.searxng import running_searxng
from tests.support.workflows import (
    CANTEENS,
    ai,
    appendix_of,
    folder_loop,
    html_of,
    items_in,
    lines_of,
    listing,
    quoting,
    workflow_chat,
)
from workflows import definition as d

QUESTIONS = [f"Question {number}: {'what about it ' * 12}?" for number in range(60)]
FILES = {"form.md": "\n\n".join(QUESTIONS)}


@pytest.fixture
def small(tenant, model_server):
    row = Endpoint(name="small", base_url=model_server.url, model="small", context_tokens=2048)
    row.tenant = tenant
    row.save()
    return row


@pytest.fixture(autouse=True)
def _any_address(monkeypatch):
    monkeypatch.setattr(Endpoint, "public_only", lambda self: False)


def questions_in(request):
    return {"entries": re.findall(r"Question \d+: .*\?", request.text)}


def test_without_a_model_a_workflow_that_needs_one_says_so_and_starts_no_run(member):
    make_collection(member, CANTEENS)
    before = Run.objects.count()
    with pytest.raises(Refusal, match="needs a model"):
        workflow_chat(member, folder_loop()).send("Friday?")
    with pytest.raises(Refusal, match="No web search"):
        workflow_chat(member, d.WebStep(id="web")).send("Friday?")
    assert Run.objects.count() == before
    answered = workflow_chat(member, d.SearchStep(id="find")).ask("lentil")
    assert "lentil stew" in html_of(answered)
    assert "lentil stew" in appendix_of(answered).markdown


def test_only_citations_of_what_was_shown_stay_and_only_what_is_bound_is_shown(member, model_server):
    collection = make_collection(member, CANTEENS | {"West/menu.md": "Rice."})
    other = make_collection(member, {"hours.md": "Open at noon."})
    binding = d.Binding(collections=[other.pk], folders=[folder_at(collection, "South").pk])
    model_server.queue("Noon [2], stew [1, 7] in [2025].")
    answered = workflow_chat(member, ai("answer", binding=binding)).ask("Friday?")
    shown = model_server.requests[0].text
    assert [word in shown for word in ("lentil", "noon", "perch", "Rice")] == [True, True, False, False]
    assert answered.prose == "Noon [1], stew [2] in [2025]."
    assert [one["path"] for one in appendix_of(answered).extra["sources"]] == ["hours.md", "South/menu.md"]


def test_the_assistants_tool_loop_cannot_leave_the_current_folder(member, model_server):
    make_collection(member, CANTEENS, name="menus")
    model_server.queue(
        calls(
            ("search_content", {"collection": "menus", "query": "Friday"}),
            ("find_content_by_source", {"collection": "menus", "source": "South/menu.md"}),
        ),
        "Perch [1][2].",
        "Nothing.",
    )
    answered = workflow_chat(member, folder_loop(parallelism=1), controller="tools").send("Friday?")
    step(), step()
    assert items_in(answered)["North"].activity.startswith("Answer · ")
    while step():
        pass
    assert "[1] North/menu.md, page 1\nOn Friday there is pike perch." in model_server.requests[1].text
    assert "lentil" not in model_server.requests[1].text
    assert answered.prose == "## North\n\nPerch [1].\n\n## South\n\nNothing."
    assert [loop.messages for loop in Loop.objects.all()] == [[], []]


def test_a_tool_loop_can_give_a_structured_output(member, model_server):
    make_collection(member, CANTEENS, name="menus")
    search = call("search_content", collection="menus", query="Friday")
    model_server.queue(search, "I found perch and stew.", {"entries": ["perch", "stew"]})
    answered = workflow_chat(member, listing(controller="tools", binding=d.Binding(profile=True))).ask("Go")
    assert "I found perch and stew." in model_server.requests[2].text
    assert answered.prose == "**entries:**\n\n- perch\n- stew"


def test_a_file_longer_than_the_models_context_is_listed_in_parts_or_refused(member, model_server, small):
    model_server.respond = questions_in
    answered = workflow_chat(member, listing(files=True, endpoint=small.pk)).ask("Go", files=as_files(FILES))
    assert re.findall(r"- (.*)", answered.prose) == QUESTIONS
    parts = len(model_server.requests)
    assert lines_of(answered)["list"].notices == [
        f"The input was too long for one call, and was read in {parts} parts."
    ]
    refused = workflow_chat(member, ai("sum", files=True, endpoint=small.pk)).ask("Go", files=as_files(FILES))
    assert "Nothing was cut" in refused.run.error
    assert len(model_server.requests) == parts


def test_a_list_too_long_for_one_reply_is_asked_for_in_parts(member, model_server):
    model_server.queue(cut_off({"entries": QUESTIONS}))
    model_server.respond = questions_in
    answered = workflow_chat(member, listing(files=True)).ask("Go", files=as_files(FILES))
    assert re.findall(r"- (.*)", answered.prose) == QUESTIONS


def test_an_attached_file_that_cannot_be_read_fails_the_step_with_its_name(member, model_server):
    answered = workflow_chat(member, listing(files=True)).ask("Go", files=as_files({"a.pdf": b"%PDF-1.4 no"}))
    assert answered.run.error.startswith("List: a.pdf: ")
    assert model_server.requests == []


def test_knowledge_too_long_to_read_whole_is_searched_and_the_answer_says_so(member, model_server, small):
    make_collection(member, FILES | CANTEENS)
    model_server.respond = quoting
    answered = workflow_chat(member, ai("a", endpoint=small.pk, binding=d.Binding(profile=True))).ask("perch")
    assert answered.prose == "On Friday there is pike perch. [1]"
    assert "best passages were looked up" in html_of(answered)


def test_a_mode_is_the_models_preset_and_one_that_it_lacks_runs_fast(member, model_server, small):
    small.modes = {"fast": {"max_tokens": 100}, "thorough": {"reasoning_effort": "high", "max_tokens": 300}}
    small.save()
    model_server.respond = lambda request: "Yes."
    steps = [ai(mode, endpoint=small.pk, mode=mode) for mode in ("thorough", "deep")]
    workflow_chat(member, *steps).ask("Go")
    bodies = [request.body for request in model_server.requests]
    limits = [body.get("max_tokens") or body.get("max_completion_tokens") for body in bodies]
    assert ([body.get("reasoning_effort") for body in bodies], limits) == (["high", None], [300, 100])


def test_web_search_shows_its_query_and_its_results_can_be_cited(member, model_server):
    model_server.queue("It is so [1].")
    steps = d.WebStep(id="web", query="price of {{request}}"), ai("answer", context=[d.Link(step="web")])
    with running_searxng() as server:
        answered = workflow_chat(member, *steps).ask("<b>perch")
    assert len(server.requests) == 1
    assert "Query: “price of &lt;b&gt;perch”" in html_of(answered)
    assert [one["url"] for one in appendix_of(answered).extra["sources"]] == [server.results[0]["url"]]


def test_a_calculation_joins_a_list_and_a_dataset_exactly_and_a_loop_takes_its_rows(member, model_server):
    prices = make_collection(member, {"prices.csv": "dish,price\nsoup,0.10\nstew,0.20\n"}, datasets=True)
    fields = [d.RecordField(name="dish"), d.RecordField(name="unit count", type="number")]
    order = ai(
        "order", output="structured", fields=[d.OutputField(name="lines", type="records", fields=fields)]
    )
    sql = 'SELECT dish, round(price * "unit count", 2) AS cost FROM lines JOIN prices USING (dish) ORDER BY 1'
    tables = [d.ListTable(name="lines", step="order")]
    cost = d.CalculationStep(id="cost", sql=sql, collection=prices.pk, tables=tables)
    double = d.CalculationStep(id="double", sql="SELECT cost * 2 AS twice FROM item")
    loop = d.LoopStep(id="loop", list_step="cost", label_field="dish", steps=[double])
    model_server.queue({"lines": [{"dish": "soup", "unit count": 3}, {"dish": "tea", "unit count": None}]})
    answered = workflow_chat(member, order, cost, loop).ask("Go")
    assert answered.run.error == ""
    assert appendix_of(answered).markdown == "## soup\n\n| twice |\n| ---: |\n| 0.60 |"


def test_a_step_that_binds_only_datasets_says_so_and_asks_no_model(member, model_server):
    make_collection(member, {"North/prices.csv": "dish,price\nsoup,1\n"}, datasets=True)
    answered = workflow_chat(member, folder_loop()).ask("What does soup cost?")
    answered.message.refresh_from_db()
    assert "only datasets here" in answered.message.answer
    assert not model_server.requests
