from datetime import date

from agents.models import Message
from agents.retrieval import presentation
from knowledge.sharing import restrict
from tests.support.assistant import APPRENTICES, MANAGERS, QUESTION, Assistant, citing, numbers_in
from tests.support.embedding import FakeEmbedder, use_embedder
from tests.support.factories import document_at, make_collection, make_member
from tests.support.model_server import unauthorized


def test_an_answer_streams_and_never_shows_a_citation_that_was_not_retrieved(
    member, rules, model_server, monkeypatch
):
    shown = []
    monkeypatch.setattr("agents.text_stream.BATCH_SECONDS", 0)
    monkeypatch.setattr("agents.text_stream.set_answer", lambda run, text: _write(shown, run, text))
    model_server.queue("They get 32 days [1], or 99 [7, 42].")
    answered = Assistant.of(member, chunks_per_answer=1, instructions="Be polite.").ask()
    (request,) = model_server.requests
    assert (numbers_in(request), "Be polite." in request.text) == ({"hr/managers.md": 1}, True)
    assert f"Today is {date.today()}." in request.text
    assert answered.prose == "They get 32 days [1], or 99."
    assert len(set(shown)) > 3
    assert all(answered.prose.startswith(text) for text in shown)
    assert answered.paths == ["hr/managers.md"]
    assert "2 citations were removed" in answered.html
    appendix = presentation.as_markdown(answered.message, answered.scope)
    assert "- [1] [hr/managers.md](http" in appendix.markdown
    assert MANAGERS in appendix.extra["sources"][0]["text"]


def _write(shown, run, text):
    shown.append(text)
    Message.objects.filter(run=run).update(answer=text)


def test_without_a_model_the_passages_answer_and_a_follow_up_keeps_the_topic(member, rules):
    chat = Assistant.of(member, agentic_search=True)
    first = chat.ask()
    assert "No model is set" in first.prose
    assert "Agentic search needs a model" in first.notices
    assert first.paths[0] == "hr/managers.md"
    assert f"<mark>{MANAGERS}</mark>" in first.html
    assert f"<mark>{APPRENTICES}</mark>" in chat.ask("And apprentices?").html
    assert chat.ask('What is the "soup price"?').paths[0] == "canteen.md"


def test_a_question_in_another_language_marks_the_sentence_by_meaning(member, monkeypatch):
    use_embedder(monkeypatch, FakeEmbedder(synonyms={"suppe": "soup", "kostet": "costs"}))
    make_collection(member, {"canteen.md": "Lunch is at noon. The soup costs 3 EUR. Bring a tray."})
    assert "<mark>The soup costs 3 EUR.</mark>" in Assistant.of(member).ask("Was kostet Suppe?").html


def test_a_model_turns_a_follow_up_into_a_query_and_rules_do_if_it_fails(member, rules, model_server):
    chat = Assistant.of(member)
    model_server.queue(citing("hr/managers.md"), "leave of apprentices", citing("hr/apprentices.md", "25"))
    chat.ask()
    second = chat.ask("And the trainees?")
    assert [search.query for search in second.account.searches] == ["leave of apprentices"]
    assert model_server.requests[-1].messages[1:3] == [
        {"role": "user", "content": QUESTION},
        {"role": "assistant", "content": "32 days."},
    ]
    model_server.queue(unauthorized(), unauthorized())
    third = chat.ask("And in 2024?")
    assert third.account.searches[0].query == f"And in 2024? {QUESTION}"
    assert (third.run.state, bool(third.run.error)) == ("failed", True)


def test_an_empty_scope_and_an_empty_search_are_said_and_call_no_model(tenant, member, rules, model_server):
    assert "no document here" in Assistant.of(make_member(tenant), agentic_search=True).ask().prose
    assert "do not hold an answer" in Assistant.of(member).ask('Who keeps "striped zebras"?').prose
    assert model_server.requests == []


def test_a_reference_narrows_the_search_to_its_collection(member, rules):
    make_collection(member, {"old.md": "Managers got 20 days of leave."}, name="archive")
    answered = Assistant.of(member).ask(f"{QUESTION} #archive #missing")
    assert (answered.paths, "#missing" in answered.notices) == (["old.md"], True)


def test_sources_and_later_prompts_follow_the_rights_of_today(member, rules, model_server):
    chat = Assistant.of(member)
    model_server.queue(citing("hr/managers.md"), "leave", "Nothing.")
    answered = chat.ask()
    restrict(actor=None, target=document_at(rules, "hr/managers.md"))
    assert answered.prose == "32 days [1]."
    assert "managers" not in answered.html.lower()
    assert "no longer available" in answered.html
    chat.ask("Say that again")
    assert not any("32" in request.text for request in model_server.requests[1:])
