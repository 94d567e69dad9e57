import pytest
from django.urls import reverse

from knowledge.sharing import restrict, revoke
from tests.guards.traces import pages_holding, prepared_pages
from tests.guards.world import OWNER, SHARED, hidden_from, with_a_suspect
from tests.support.asking import Chat, readings, scripted
from tests.support.factories import drain, step
from tests.support.model_server import calls
from tests.support.web import signed_in


def test_no_hidden_word_reaches_a_prompt_an_answer_a_count_or_an_event(world, model_server):
    # The model guesses at the words' beginnings, so that an echo of its own arguments is no leak.
    guesses = [word[:5] for word in hidden_from(OWNER)]
    prying = [("list_paths", {}), ("list_paths", {"folder": "locked"}), ("search_terms", {"terms": guesses})]
    model_server.queue(calls(*prying, *[("read_document", {"path": guess}) for guess in guesses]))
    model_server.respond = scripted()
    answered = Chat.of(world.owner).ask()
    seen = "\n".join([*(request.text for request in model_server.requests), answered.text, *answered.lines])
    assert "wrong arguments" not in seen
    assert [word for word in (*hidden_from(OWNER), SHARED) if word in seen] == [SHARED]
    assert list(answered.states) == [world.document.path]
    assert "1 of 1" in "\n".join(answered.lines)


@pytest.mark.parametrize("how", ["revoked", "folder", "document"])
def test_a_lost_right_closes_old_answers_sources_and_downloads(world, how):
    pages = prepared_pages(world, OWNER)
    assert pages_holding(SHARED, pages)
    if how == "revoked":
        revoke(actor=None, target=world.collection, holder=world.owner)
    else:
        restrict(actor=None, target=getattr(world, how))
    assert pages_holding(SHARED, pages) == []


def test_a_right_lost_in_mid_run_keeps_the_document_from_the_model(world, model_server):
    model_server.respond = scripted()
    answered = Chat.of(world.owner).send()
    while not answered.findings:
        assert step()
    restrict(actor=None, target=world.document)
    drain()
    assert (readings(model_server), answered.values()) == ([], [])
    assert SHARED not in "\n".join([answered.text, *answered.lines])


def test_a_hidden_suspect_or_failed_replacement_is_counted_for_the_owner_but_never_named(member, tmp_path):
    followed = with_a_suspect(member, tmp_path, "wombatpeak")
    (tmp_path / "wombatpeak.md").write_bytes(b"%PDF-1.7 wombatpeak")
    followed.sync()
    assert followed.remarks == {"in_doubt": (1, []), "not_replaced": (1, [])}
    name, client = followed.collection.name, signed_in(member)
    routes = [f"/api/collections/{name}/{route}" for route in ("source/", "source/restrictions/")]
    for url in (reverse("knowledge:folder", args=[name]), *routes):
        page = client.get(url)
        assert (page.status_code, "wombatpeak" in page.text) == (200, False), url
