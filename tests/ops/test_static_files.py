import pytest

PATH = "/static/css/auslese.css"


def test_a_static_file_is_sent_whole_with_its_type(client, settings):
    sent = client.get(PATH)
    assert not sent.streaming
    assert sent.content == (settings.ASSETS / PATH.lstrip("/")).read_bytes()
    assert sent["Content-Type"].startswith("text/css")


@pytest.mark.parametrize(("method", "status"), [("head", 200), ("get", 304)])
def test_a_static_file_that_the_browser_has_is_not_sent_again(client, method, status):
    headers = {"If-None-Match": client.get(PATH)["ETag"]} if status == 304 else {}
    sent = getattr(client, method)(PATH, headers=headers)
    assert (sent.status_code, sent.content) == (status, b"")


def test_a_part_of_a_static_file_can_be_asked_for(client):
    assert client.get(PATH, headers={"Range": "bytes=3-8"}).content == client.get(PATH).content[3:9]
