import json
import threading

import pytest
from django.db import connection
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from agents.text_stream import AnswerStream
from agents.threads import ask, delete_thread
from chat import answers, sockets
from host.daemons import wait_for
from jobs.claims import claim
from jobs.work import Work
from knowledge.sharing import restrict
from ops.connections import channel_layer
from tenants.models import Member, Tenant
from tests.support.factories import document_at, drain, make_member, make_tenant, step
from tests.support.web import session_cookie, signed_in

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def message(thread):
    return ask(thread=thread, text="look")


@pytest.fixture
def open_socket(url, message, client):
    def opened(after=0, *, client=client, origin=url):
        headers = {"Cookie": "{name}={value}".format(**session_cookie(client))} if client else {}
        address = f"{url.replace('http', 'ws')}/answers/{message.run_id}/live/?after={after}"
        return connect(address, origin=origin, additional_headers=headers, proxy=None)

    return opened


def receive(socket):
    return json.loads(socket.recv(20))


def next_update(socket):
    while not (update := receive(socket)):
        pass
    return update


def until_closed(socket):
    updates = []
    try:
        while True:
            updates.append(receive(socket))
    except ConnectionClosed as closed:
        return updates, closed.rcvd.code


def steps_in(*updates):
    return [line["text"] for update in updates for line in update.get("steps", [])]


def test_a_dropped_socket_loses_and_repeats_nothing(open_socket):
    step()
    with open_socket() as socket:
        first = next_update(socket)
    drain()
    with open_socket(first["number"]) as socket:
        rest, code = until_closed(socket)
    assert (steps_in(first), steps_in(*rest), code) == (["a.txt"], ["b.txt", "c.txt"], sockets.ENDED)
    assert "You asked: look" in rest[-1]["outcome"]
    assert "3 seen" in rest[-1]["result"]


def test_a_notice_brings_news_without_polling_and_the_result_is_sent_once(open_socket, monkeypatch):
    monkeypatch.setattr(sockets, "POLL_SECONDS", 600)
    with open_socket() as socket:
        step()
        updates = [next_update(socket), next_update(socket)]
        step()
        updates.append(next_update(socket))
    assert steps_in(*updates) == ["a.txt", "b.txt"]
    assert [bool(update["result"]) for update in updates] == [False, True, False]


@pytest.mark.parametrize("ends", [False, True])
def test_steps_do_not_wait_for_the_result(open_socket, monkeypatch, ends):
    begun, allowed, result_of = threading.Event(), threading.Event(), answers.result_of

    def held_back(*arguments):
        result = result_of(*arguments)
        begun.set()
        assert allowed.wait(20)
        return result

    for module in answers, sockets:
        monkeypatch.setattr(module, "result_of", held_back)
    with open_socket() as socket:
        step()
        assert begun.wait(20)
        drain() if ends else step()
        steps = []
        while len(steps) < (3 if ends else 2):
            steps += steps_in(next_update(socket))
        allowed.set()
        if ends:
            assert "3 seen" in until_closed(socket)[0][-1]["result"]
        else:
            update = next_update(socket)
            assert ("1 seen" in update["result"], update["outdated"]) == (True, True)


def test_the_first_words_wait_for_no_batch(open_socket, message, monkeypatch):
    monkeypatch.setattr(sockets, "POLL_SECONDS", 600)
    monkeypatch.setattr(sockets, "BATCH_SECONDS", 600)
    with open_socket() as socket:
        assert receive(socket) == receive(socket) == {}
        AnswerStream(Work(claim(message.run.jobs.first().queue), message.run)).add("First words")
        assert "First words" in next_update(socket)["outcome"]


def test_news_arrive_although_their_notice_is_lost(open_socket, monkeypatch):
    monkeypatch.setattr(sockets, "POLL_SECONDS", 0.1)
    monkeypatch.setattr("jobs.events.announce", lambda run_id: None)
    with open_socket() as socket:
        assert receive(socket) == receive(socket) == {}
        drain()
        assert steps_in(*until_closed(socket)[0]) == ["a.txt", "b.txt", "c.txt"]


def test_news_arrive_while_redis_is_away(open_socket, monkeypatch, settings, tmp_path):
    monkeypatch.setattr(sockets, "POLL_SECONDS", 0.1)
    settings.CHANNEL_LAYERS = {"default": channel_layer(f"unix://{tmp_path}/none")}
    with open_socket() as socket:
        assert receive(socket) == receive(socket) == {}
        drain()
        assert steps_in(*until_closed(socket)[0]) == ["a.txt", "b.txt", "c.txt"]


def test_an_idle_socket_holds_no_database_connection(open_socket, monkeypatch):
    monkeypatch.setattr(sockets, "POLL_SECONDS", 600)

    def in_use():
        stats = connection.pool.get_stats()
        return stats["pool_size"] - stats["pool_available"]

    with open_socket() as socket:
        assert receive(socket) == receive(socket) == {}
        connection.close()
        assert wait_for(lambda: in_use() == 0, seconds=10)


def test_a_right_revoked_in_mid_run_hides_the_file_from_then_on(open_socket, papers):
    with open_socket() as socket:
        restrict(actor=None, target=document_at(papers, "b.txt"))
        drain()
        assert steps_in(*until_closed(socket)[0]) == ["a.txt", "c.txt"]


def test_only_our_own_origin_may_connect(open_socket):
    for origin in (None, "null", "http://evil.example", "http://127.0.0.1:1"):
        with pytest.raises(InvalidStatus, match="403"):
            open_socket(origin=origin)


def test_nobody_but_the_threads_member_gets_anything(open_socket, tenant):
    drain()
    others = [make_member(tenant, admin=True), make_member(make_tenant(), admin=True)]
    for client in [None, *map(signed_in, others)]:
        with open_socket(client=client) as socket:
            assert until_closed(socket) == ([], sockets.REFUSED)


def _change_password(member):
    member.user.set_password("another password")
    member.user.save()


@pytest.mark.parametrize(
    "end",
    [
        pytest.param(lambda client, thread: client.logout(), id="signed out"),
        pytest.param(lambda client, thread: _change_password(thread.member), id="password changed"),
        pytest.param(lambda client, thread: Member.objects.get(pk=thread.member_id).delete(), id="removed"),
        pytest.param(lambda client, thread: Tenant.objects.update(suspended=True), id="suspended"),
        pytest.param(lambda client, thread: delete_thread(thread=thread), id="thread deleted"),
    ],
)
def test_an_open_socket_closes_when_the_right_to_it_ends(open_socket, client, thread, monkeypatch, end):
    monkeypatch.setattr(sockets, "POLL_SECONDS", 0.1)
    with open_socket() as socket:
        assert receive(socket) == {}
        end(client, thread)
        updates, code = until_closed(socket)
    assert (steps_in(*updates), code) == ([], sockets.REFUSED)
