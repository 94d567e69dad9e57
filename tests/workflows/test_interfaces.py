"""A workflow started with a file over REST and over the OpenAI-compatible API."""

import base64

import openai
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from accounts.keys import add_key
from tests.api.openai.test_official_client import say, working
from tests.support.factories import drain, make_collection
from tests.support.model_server import unauthorized
from tests.support.web import served
from tests.support.workflows import CANTEENS, ai, list_loop, listing, quoting, workflow_profile
from workflows import definition as d


@pytest.fixture
def profile(member, model_server):
    make_collection(member, CANTEENS)
    model_server.respond = lambda request: (
        {"entries": [word for word in ("perch", "stew") if word in request.text]}
        if request.schema_name
        else quoting(request)
    )
    inner = d.SearchStep(id="find", query="{{item}}", limit=1), ai("answer", context=[d.Link(step="find")])
    return workflow_profile(listing(files=True), list_loop(*inner))


@pytest.fixture
def key(member):
    return add_key(actor=None, member=member, name="Script")[1]


def test_rest_starts_a_workflow_lists_its_items_and_retries_one(profile, key, model_server):
    client = Client(headers={"Authorization": f"Bearer {key}"})
    model_server.queue({"entries": ["perch", "stew"]}, unauthorized())
    file = SimpleUploadedFile("wishes.txt", b"perch and stew")
    started = client.post("/api/threads/", {"profile": profile.slug, "text": "Where?", "file": file})
    drain()
    url = f"/api/answers/{started.json()['id']}"
    failed, done = client.get(f"{url}/workflow/").json()["steps"][1]["items"]
    assert "perch and stew" in model_server.requests[0].text
    assert (failed["state"], done["name"], done["queries"]) == ("failed", "stew", ["stew"])
    assert (done["text"], done["sources"][0]["path"]) == (f"{CANTEENS['South/menu.md']} [1]", "South/menu.md")
    assert client.post(f"{url}/items/{done['id']}/retry/").status_code == 400
    assert client.post(f"{url}/items/{failed['id']}/retry/").json()["state"] == "running"
    drain()
    assert "pike perch. [1]\n\n## stew" in client.get(f"{url}/").json()["text"]


@pytest.mark.django_db(transaction=True)
def test_the_official_client_gets_the_answer_with_its_sources_or_why_it_cannot_start(
    profile, key, monkeypatch
):
    file = {"filename": "wishes.txt", "file_data": base64.b64encode(b"stew").decode()}
    with served() as url, openai.OpenAI(base_url=f"{url}/v1", api_key=key, max_retries=0) as api, working():
        reply = say(api, profile, [{"type": "text", "text": "Where?"}, {"type": "file", "file": file}])
        monkeypatch.delenv("AUSLESE_MODEL")
        with pytest.raises(openai.BadRequestError, match="needs a model"):
            say(api, profile, "And now?")
    assert reply.choices[0].message.content.startswith(
        "## stew\n\nOn Friday there is lentil stew. [1]\n\nSources:\n- \\[1\\] [South/menu.md, page 1]("
    )
    assert [step["state"] for step in reply.auslese["steps"]] == ["done", "done"]
