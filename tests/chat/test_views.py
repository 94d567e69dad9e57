from concurrent.futures import ThreadPoolExecutor
from uuid import uuid4

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.urls import reverse

from agents.blueprints import enable_blueprint
from agents.models import EnabledBlueprint, Message, Profile, Thread
from agents.profiles import add_profile, change_profile
from agents.threads import ask, start_thread
from chat import thread_list, views
from knowledge.scope import Scope
from knowledge.search.models import CollectionIndex
from knowledge.sharing import restrict
from providers.models import Endpoint
from tests.support.factories import document_at, drain, make_collection, make_member, step
from tests.support.web import signed_in


def page_of(client, thread):
    return client.get(reverse("chat:thread", args=[thread.pk])).text


def send(client, thread, text, **fields):
    return client.post(reverse("chat:send", args=[thread.pk]), {"text": text, **fields})


def test_without_a_profile_the_chat_says_whom_to_ask(client):
    page = client.get("/").text
    assert "Ask a tenant admin" in page
    assert 'id="composer"' not in page


def test_the_empty_chat_has_examples_and_says_whether_a_model_is_set(client, profile, monkeypatch):
    page = client.get("/").text
    assert "Look at everything" in page
    assert "3 documents that you can read" in page
    assert "No model is set" in page
    monkeypatch.setenv("AUSLESE_MODEL", "some-model")
    assert "No model is set" not in client.get("/").text


def test_a_newcomer_starts_on_the_extraction_profile_with_or_without_a_model(client, profile, monkeypatch):
    assert "This agent needs a model" in client.get("/").text
    enable_blueprint(actor=None, name="knowledge-extraction")
    add_profile(actor=None, slug="tables", name="tables", template="document-tables", all_collections=True)
    page = client.get("/").text
    assert '<option value="tables" selected>' in page
    assert "The built-in reader copies" in page
    monkeypatch.setenv("AUSLESE_MODEL", "some-model")
    assert '<option value="tables" selected>' in client.get("/").text
    assert '<option value="looking" selected>' in client.get("/?profile=looking").text


def test_an_admin_without_a_profile_is_led_to_the_blueprints(client, tenant):
    blueprints = reverse("admin:blueprints")
    assert blueprints in signed_in(make_member(tenant, admin=True)).get("/").text
    assert blueprints not in client.get("/").text


def test_asking_about_a_collection_opens_a_profile_that_includes_it(client, member, profile):
    enable_blueprint(actor=None, name="knowledge-extraction")
    add_profile(actor=None, slug="tables", template="document-tables")
    assert "includes no collection that you can read" in client.get("/").text
    assert '<option value="looking" selected>' in client.get("/?collection=papers").text


def test_the_chat_does_not_promise_that_no_text_leaves_if_the_profile_has_its_own_model(client, member):
    own = Endpoint.objects.create(name="Own", model="m", base_url="https://models.invalid/v1")
    web, ai = {"id": "s", "kind": "web"}, {"id": "s", "kind": "ai", "prompt": "Answer."}
    for slug, blueprint, settings, promised in [
        ("a", "document-assistant", {}, True),
        ("b", "document-assistant", {"answer_model": own.pk}, False),
        ("c", "workflow", {"definition": {"steps": [ai]}}, True),
        ("d", "workflow", {"definition": {"steps": [ai | {"endpoint": own.pk}]}}, False),
        ("e", "workflow", {"definition": {"steps": [web]}}, False),
    ]:
        Profile.objects.create(slug=slug, blueprint=blueprint, settings=settings, open_to_all=True)
        assert ("no text leaves" in client.get(f"/?profile={slug}").text) is promised, slug
    Profile.objects.update(all_collections=True)
    remote = make_collection(member, name="remote")
    assert "no text leaves" in client.get("/?profile=a").text
    CollectionIndex.objects.update_or_create(collection=remote, defaults={"endpoint": own})
    assert "no text leaves" not in client.get("/?profile=a").text


def test_a_page_from_before_the_conversation_viewer_sends_nothing_unannounced(client, profile, thread):
    assert 'name="undisclosed"' in page_of(client, thread)
    drain()
    change_profile(actor=None, profile=profile, settings={"conversation_viewer": True})
    before = Message.objects.count()
    assert send(client, thread, "private", undisclosed="").status_code == 400
    assert Message.objects.count() == before
    assert 'name="undisclosed"' not in page_of(client, thread)
    assert send(client, thread, "knowingly").status_code == 200


def test_counts_and_completions_hold_only_what_the_member_can_read(tenant, profile):
    page = signed_in(make_member(tenant)).get("/").text
    assert "no documents that you can read yet" in page
    assert "papers" not in page


def test_the_chat_speaks_german(client, profile):
    client.post(reverse("set_language"), {"language": "de"})
    assert "Was möchten Sie finden?" in client.get("/").text


@pytest.mark.django_db(transaction=True)
def test_a_first_message_sent_several_times_at_once_starts_one_thread(member, profile):
    address, clients = reverse("chat:start", args=[uuid4()]), [signed_in(member) for _ in range(4)]

    def submit(client):
        reply = client.post(address, {"profile": profile.slug, "text": "one\r\ntwo"}).json()
        connection.close()
        return reply["url"]

    with ThreadPoolExecutor(4) as threads:
        assert len(set(threads.map(submit, clients))) == 1
    assert [message.request for message in Message.objects.all()] == ["one\ntwo"]


def test_a_repeated_submit_is_ignored_but_the_same_words_can_be_sent_again(client, thread):
    for _ in range(2):
        assert send(client, thread, "continue", after=0).status_code == 200
        drain()
    send(client, thread, "continue", after=thread.messages.get().pk)
    assert thread.messages.count() == 2


def test_a_refused_first_message_leaves_no_thread(client, profile):
    response = client.post(reverse("chat:start", args=[uuid4()]), {"profile": profile.slug, "text": " \x00"})
    assert (response.status_code, Thread.objects.count()) == (400, 0)
    assert "The message is empty." in response.text


def test_attached_files_keep_their_folders_and_belong_to_the_thread_alone(client, member, thread):
    reply = send(client, thread, "look", file=SimpleUploadedFile("file", b"Text."), path="2025/<b>.txt")
    drain()
    assert "2025/&lt;b&gt;.txt" in reply.json()["html"]
    thread.refresh_from_db()
    assert document_at(thread.attachments, "2025/<b>.txt").content.state == "ready"
    assert client.get(reverse("knowledge:folder", args=[thread.attachments.name])).status_code == 404
    client.post(reverse("chat:delete", args=[thread.pk]))
    assert Scope.for_member(member).documents().count() == 3
    assert not Thread.objects.exists()


def test_a_stopped_answer_keeps_what_it_found(client, thread):
    message = ask(thread=thread, text="look")
    step()
    for _ in range(2):
        assert client.post(reverse("chat:stop", args=[message.run_id])).status_code == 200
    drain()
    page = page_of(client, thread)
    assert "was stopped" in page
    assert "1 seen" in page


def test_a_failed_answer_gives_its_reason(client, thread):
    ask(thread=thread, text="fail")
    drain()
    assert "The &lt;model&gt; is away." in page_of(client, thread)


def test_past_steps_follow_the_rights_of_today(client, thread, papers):
    message = ask(thread=thread, text="look")
    drain()
    restrict(actor=None, target=document_at(papers, "b.txt"))
    steps = client.get(reverse("chat:steps", args=[message.run_id])).text
    assert steps.strip() == "<li>a.txt</li><li>c.txt</li>"


def test_a_thread_whose_blueprint_was_withdrawn_can_be_read_but_not_continued(client, thread):
    ask(thread=thread, text="look")
    drain()
    EnabledBlueprint.objects.all().delete()
    page = page_of(client, thread)
    assert "You asked: look" in page
    assert "is not enabled" in page
    assert 'id="composer"' not in page


def test_earlier_messages_are_shown_on_request(client, thread, monkeypatch):
    monkeypatch.setattr(views, "LATEST_TURNS", 1)
    for text in ("first", "second"):
        ask(thread=thread, text=text)
        drain()
    assert "Show 1 earlier message" in page_of(client, thread)
    assert "You asked: first" not in page_of(client, thread)
    assert "You asked: first" in client.get(reverse("chat:thread", args=[thread.pk]) + "?all").text


def test_threads_are_found_by_title_and_request_and_only_by_their_member(client, tenant, member, thread):
    other = make_member(tenant)
    make_collection(other)
    ask(thread=start_thread(member=other, profile=thread.profile), text="cables of theirs")
    ask(thread=thread, text="100% of the cables")
    client.post(reverse("chat:rename", args=[thread.pk]), {"title": " Year  <end> "})

    def search(words):
        return client.get(reverse("chat:search"), {"q": words}).text

    assert "Year &lt;end&gt;" in search("CABLES year")
    assert "theirs" not in search("cables")
    assert "No thread holds" in search("1%0\x00")
    assert client.post(reverse("chat:rename", args=[thread.pk]), {"title": " "}).status_code == 400


def test_paging_gives_each_thread_once(member, profile, monkeypatch):
    monkeypatch.setattr(thread_list, "PAGE", 2)
    made = [start_thread(member=member, profile=profile) for _ in range(3)]
    first = thread_list.list_threads(member)
    second = thread_list.list_threads(member, start=first.more)
    assert (first.threads + second.threads, second.more) == (made[::-1], None)


def test_the_start_page_names_a_withdrawn_blueprint_only_to_those_who_had_its_profile(client, member):
    enable_blueprint(actor=None, name="knowledge-extraction")
    add_profile(actor=None, slug="gone", name="Invoices", template="document-tables")
    add_profile(actor=None, slug="closed", name="Payroll", template="document-tables", open_to_all=False)
    EnabledBlueprint.objects.filter(name="knowledge-extraction").delete()
    notice, page = "“Invoices” cannot be used, because a sysadmin has withdrawn", client.get("/").text
    assert [text in page for text in (notice, "Ask a tenant admin", "Payroll")] == [True, False, False]
    enable_blueprint(actor=None, name="workflow")
    add_profile(actor=None, slug="other", blueprint="workflow")
    assert [notice in client.get(url).text for url in ("/", "/?profile=gone")] == [False, True]
