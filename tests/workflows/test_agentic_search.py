import pytest

from agents.models import Loop
from agents.retrieval.strategy import set_search_strategy
from knowledge.documents import delete_document
from tests.agents.retrieval.test_agentic import JUDGED, NEAR, RIGHT, SEARCH, search_model
from tests.guards.traces import tables_holding
from tests.support.assistant import APPRENTICES, MANAGERS, QUESTION, RULES, finish, verdicts
from tests.support.factories import document_at, make_collection
from tests.support.model_server import call, calls, unauthorized
from tests.support.workflows import CANTEENS, appendix_of, folder_loop, workflow_chat
from workflows import definition as d


@pytest.fixture(autouse=True)
def rules(member):
    set_search_strategy(actor=None, agentic=True)
    return make_collection(member, RULES)


def found(member, **options):
    answered = workflow_chat(member, d.SearchStep(id="find", **options)).ask(QUESTION)
    return answered.run.error or appendix_of(answered).markdown


def test_only_what_applies_is_passed_on_and_it_goes_with_its_document(member, rules, model_server):
    unproven = {"canteen.md": ("excluded", "A sentence that it does not hold.")}
    look = calls(("search_meaning", {"query": "days of leave"}), ("read_page", {"path": "canteen.md"}))
    model_server.queue(look, finish(RIGHT, NEAR, "canteen.md"), verdicts(JUDGED | unproven))
    text = found(member)
    assert (MANAGERS in text, APPRENTICES in text, text.count("It is unclear")) == (True, False, 1)
    assert text.index("The soup") < text.index("It is unclear")
    assert [(loop.messages, loop.state) for loop in Loop.objects.all()] == [([], {})]
    delete_document(actor=member, document=document_at(rules, RIGHT))
    assert not tables_holding("Ask the office")


def test_the_search_model_cannot_leave_what_the_step_binds(member, model_server):
    menus = make_collection(member, CANTEENS, name="menus")
    look = calls(
        ("search_words", {"query": "Friday"}), ("explore", {}), ("read_page", {"path": "South/menu.md"})
    )
    model_server.queue(look, call("finish", passages=[1]), verdicts({}))
    model_server.queue(SEARCH, call("finish", passages=[]), verdicts({}))
    loop = folder_loop(d.SearchStep(id="find", binding=d.Binding(current_folder=True)), parallelism=1)
    assert workflow_chat(member, loop, collections=[menus]).ask("Friday").run.error == ""
    shown = model_server.requests[1].text
    assert ("pike perch" in shown, "lentil" in shown) == (True, False)


def test_if_nothing_applies_one_search_steps_in_without_the_excluded_passages(member, model_server):
    model_server.queue(SEARCH, finish(NEAR), verdicts({NEAR: JUDGED[NEAR]}))
    text = found(member)
    assert (MANAGERS in text, APPRENTICES in text, "no suitable passage" in text) == (True, False, True)


@pytest.mark.parametrize("before", [(), (SEARCH, finish(RIGHT))])
def test_a_failure_falls_back_unless_the_tenant_has_its_own_search_model(
    member, tenant, model_server, before
):
    model_server.queue(*before, unauthorized())
    text = found(member)
    assert MANAGERS in text
    assert "so classic retrieval answered" in text
    search_model(model_server, tenant)
    model_server.queue(*before, unauthorized())
    assert "Classic retrieval does not step in" in found(member)


def test_without_a_model_the_step_searches_once_and_says_so(member):
    text = found(member)
    assert (MANAGERS in text, "needs a model" in text) == (True, True)


def test_a_search_by_words_and_the_classic_strategy_ask_no_model(member, model_server):
    assert MANAGERS in found(member, mode="keyword")
    set_search_strategy(actor=None, agentic=False)
    assert MANAGERS in found(member)
    assert not model_server.requests
