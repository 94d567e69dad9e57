import json
from decimal import Decimal

import numpy as np
import pytest

from providers.choice import choose
from providers.client import RetryPolicy, connect
from providers.embeddings.choice import embedder_for, why_no_embedder
from providers.embeddings.remote import RemoteEmbedder
from providers.endpoints import save_endpoint, set_task_models
from providers.models import AllowedAddress, Endpoint, ModelCall
from providers.types import Refused, Task, Unavailable
from tenants.errors import Refusal
from tenants.isolation import in_tenant
from tenants.models import Tenant
from tests.providers.test_admin import ADD, CHANGE, allow
from tests.support import model_server as script
from tests.support.embedding import FakeEmbedder, vectors_from
from tests.support.factories import make_tenant

FAKE = FakeEmbedder(dimensions=8)


@pytest.fixture
def endpoint(admin, server):
    server.respond = vectors_from(FAKE)
    allow(server.url)
    return save_endpoint(
        actor=admin, kind="embedding", name="Vectors", base_url=server.url, model="e", key="k", input_price=2
    )


def test_texts_go_in_batches_come_back_in_order_and_count_as_usage(endpoint, server, as_admin):
    texts = [f"text {number}" for number in range(40)]
    server.queue(script.rate_limited())
    embedder = embedder_for(endpoint.pk)
    assert np.allclose(embedder.embed(texts), FAKE.embed(texts), atol=1e-6)
    assert (embedder.dimensions, embedder.window_words) == (8, None)
    assert [len(request.body["input"]) for request in server.requests] == [32, 32, 8]
    assert {(one.path, one.headers["authorization"]) for one in server.requests} == {
        ("/v1/embeddings", "Bearer k")
    }
    spent = ModelCall.objects.order_by("pk").values_list("task", "input_tokens", "cost")
    assert list(spent) == [("embedding", 320, Decimal("0.00064")), ("embedding", 80, Decimal("0.00016"))]
    assert "400" in json.dumps(as_admin.api("get", "admin/usage/"))


@pytest.mark.parametrize(
    "refusal",
    [script.too_long(), script.error(400, "Invalid 'input[0]': maximum input length is 8192 tokens.")],
)
def test_what_is_too_long_for_the_server_is_split_and_all_of_it_counts(server, refusal):
    def respond(request):
        return refusal if len("".join(request.body["input"])) > 500 else vectors_from(FAKE)(request)

    server.respond = respond
    vectors = RemoteEmbedder(connect(server.url)).embed(["short", "head " * 80 + "tail " * 80, ""])
    assert np.allclose(vectors[0], FAKE.embed(["short"])[0], atol=1e-6)
    assert vectors[1] @ FAKE.embed(["head tail"])[0] > 0.95
    assert all(all(request.body["input"]) for request in server.requests)


@pytest.mark.parametrize(
    "sent", [[[1]], [[1], [1, 2]], [[1], [0]], [[1], [float("nan")]], [[1], ["x"]], [[1], None]]
)
def test_a_reply_without_a_vector_for_each_text_is_a_failure(server, sent):
    server.respond = script.Answer(raw=json.dumps({"data": [{"embedding": vector} for vector in sent]}))
    with pytest.raises(Unavailable, match="could not be read"):
        RemoteEmbedder(connect(server.url, retry_policy=RetryPolicy(attempts=1))).embed(["a", "b"])


def test_the_allow_list_the_budget_and_the_tenant_hold(endpoint, server, tenant):
    embedder = embedder_for(endpoint.pk)
    embedder.embed(["one"])
    with in_tenant(make_tenant().pk):
        assert embedder_for(endpoint.pk) is None
    with in_tenant(None):
        AllowedAddress.objects.all().delete()
    assert (embedder_for(endpoint.pk), "allowed" in why_no_embedder(endpoint.pk)) == (None, True)
    with pytest.raises(Refused, match="allowed"):
        embedder.embed(["two"])
    Tenant.objects.filter(pk=tenant.pk).update(token_budget=5)
    with pytest.raises(Refused, match="spent"):
        embedder.embed(["three"])
    assert len(server.requests) == 1


def test_it_is_added_and_tested_like_any_model_but_never_serves_a_chat(endpoint, server, admin, as_admin):
    assert not as_admin.submit(ADD, name="Second", kind="embedding", base_url=server.url, model="e2")
    assert not as_admin.submit(CHANGE, endpoint.pk, kind=None, location="EU")
    assert set(Endpoint.objects.values_list("kind", flat=True)) == {"embedding"}
    [finding] = as_admin.api("post", f"admin/models/{endpoint.pk}/test/")["findings"]
    assert (finding["works"], "8 dimensions" in finding["text"]) == (True, True)
    assert as_admin.api("get", "admin/model-choices/")["count"] == 0
    assert as_admin.api("get", "admin/model-choices/?kind=embedding")["count"] == 2
    as_admin.api("patch", f"admin/models/{endpoint.pk}/", 400, kind="chat")
    with pytest.raises(Refusal, match="chat model"):
        set_task_models(actor=admin, endpoints={"main": endpoint})
    assert choose(Task.MAIN, endpoint.pk).endpoint is None
    assert embedder_for(save_endpoint(actor=admin, name="Chat", base_url=server.url, model="m").pk) is None
