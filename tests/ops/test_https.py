from tests.support.stack import Stack


def test_djangos_deployment_check_is_clean_with_an_https_address(tmp_path):
    with Stack(tmp_path, env={"AUSLESE_URL": "https://auslese.example"}, keep_services=False) as stack:
        assert "no issues" in stack.run("manage", "check", "--deploy", "--fail-level", "WARNING").stdout


def test_only_a_request_that_the_proxy_got_over_http_is_sent_to_https(client, settings):
    settings.SECURE_SSL_REDIRECT = True
    settings.SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    path = "/static/css/auslese.css"
    assert client.get(path).status_code == 200
    assert client.get(path, headers={"X-Forwarded-Proto": "http"}).url == f"https://testserver{path}"
