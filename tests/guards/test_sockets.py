import json

import pytest
from asgiref.sync import async_to_sync
from asgiref.testing import ApplicationCommunicator
from django.conf import settings
from django.urls import URLResolver
from django.urls.resolvers import RegexPattern

from config.asgi import application, protocols
from tenants.models import Tenant
from tests.guards.routes.sockets import REVISION_SOCKETS, SOCKETS
from tests.guards.world import EVERYONE, OWNER, SHARED, hidden_from

# Without the last route, which refuses every other address.
PATTERNS = protocols.application_mapping["websocket"].routes[:-1]


@async_to_sync
async def all_sent(path, cookie, most=None):
    headers = [(b"origin", settings.PUBLIC_URL.encode()), (b"cookie", cookie.encode())]
    scope = {"type": "websocket", "path": path, "headers": headers, "query_string": b""}
    socket = ApplicationCommunicator(application, scope)
    await socket.send_input({"type": "websocket.connect"})
    texts = []
    while len(texts) != most and (message := await socket.receive_output(60))["type"] != "websocket.close":
        texts += [json.loads(message["text"])] if "text" in message else []
    await socket.send_input({"type": "websocket.disconnect", "code": 1000})
    await socket.wait(10)
    return texts


def test_the_table_has_every_socket():
    assert {pattern.name for pattern in PATTERNS} == {route.name for route in SOCKETS + REVISION_SOCKETS}


@pytest.mark.django_db(transaction=True)
def test_each_socket_serves_only_its_roles_and_shows_no_hidden_word(world):
    resolver = URLResolver(RegexPattern(""), PATTERNS)
    for route in SOCKETS:
        path = "/" + resolver.reverse(route.name, *route.args(world))
        for role in sorted(EVERYONE):
            sent = all_sent(path, world.client(role).cookies.output(attrs=[], header="", sep=";"))
            shown = [word for word in (SHARED, *hidden_from(role)) if word in str(sent)]
            assert (bool(sent), shown) == ((True, [SHARED]) if role in route.allowed else (False, [])), role
    Tenant.objects.update(demands_second_factor=True)
    cookie = world.client(OWNER).cookies.output(attrs=[], header="", sep=";")
    for route in SOCKETS + REVISION_SOCKETS:
        assert all_sent("/" + resolver.reverse(route.name, *route.args(world)), cookie, most=1) == []


@pytest.mark.django_db(transaction=True)
def test_a_tables_socket_tells_its_viewers_only_the_revision(world):
    resolver = URLResolver(RegexPattern(""), PATTERNS)
    for route in REVISION_SOCKETS:
        path = "/" + resolver.reverse(route.name, *route.args(world))
        for role in sorted(EVERYONE):
            sent = all_sent(path, world.client(role).cookies.output(attrs=[], header="", sep=";"), most=1)
            assert [list(each) for each in sent] == [["revision"]] * (role in route.allowed), role
