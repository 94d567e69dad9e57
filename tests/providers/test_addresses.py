"""Only text is parsed here. No address in this module is ever connected to."""

import pytest
from httpx2 import URL
from hypothesis import given, settings
from hypothesis import strategies as st

from providers.addresses import is_public, parse_address, permission

PATTERNS = ["https://api.example.com/v1", "https://*.cloud.example", "http://gpu.example:8000"]


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("https://api.example.com/v1", "named"),
        ("https://API.example.com:443/v1/team/", "named"),
        ("http://gpu.example:8000/v1", "named"),
        ("https://ours.cloud.example/v1", "public"),
        ("http://api.example.com/v1", None),
        ("https://api.example.com/v10", None),
        ("https://api.example.com/v1/../other", None),
        ("https://api.example.com/v1/%2e%2e/other", None),
        ("https://api.example.com/v1?x=", None),
        ("https://ours.cloud.example/openai/deployments/a?api-version=2025-04-01-preview", "public"),
        ("https://api.example.com/v1?api-version=1&x=", None),
        ("https://api.example.com?api-version=1/v1", None),
        ("https://api.example.com.other.example/v1", None),
        ("https://api.example.com@other.example/v1", None),
        ("https://notcloud.example/v1", None),
        ("https://*.cloud.example/v1", None),
        ("http://gpu.example:8001/v1", None),
        ("https://api.example.com/v1\n", None),
    ],
)
def test_an_address_must_have_a_patterns_scheme_host_port_and_path(url, expected):
    assert permission(url, PATTERNS) == expected


@pytest.mark.parametrize("host", ["localhost", "a.localhost", "127.0.0.1", "[::1]", "10.0.0.1", "intranet"])
def test_a_wildcard_allows_nothing_inside_the_own_network(host):
    assert permission(f"https://{host}/v1", ["https://*"]) is None
    assert permission(f"https://{host}/v1", [f"https://{host}"]) == "named"


@pytest.mark.parametrize(
    "number",
    ["0.0.0.0", "169.254.0.1", "100.64.0.1", "224.0.0.1", "fd00::1", "::ffff:10.0.0.1", "64:ff9b::a00:1"],
)
def test_special_ranges_are_not_public(number):
    assert not is_public(number)


def test_ordinary_numbers_are_public():
    assert all(map(is_public, ["11.0.0.1", "2a00::1", "64:ff9b::b00:1"]))


@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    st.lists(
        st.sampled_from(["a", "b.example", ".", "..", "/", ":", "80", "@", "\\", "#", "%2f"]), max_size=7
    )
)
def test_the_http_library_reads_the_same_host_and_path(pieces):
    text = "https://a" + "".join(pieces)
    if address := parse_address(text):
        url = URL(text)
        assert (url.host, url.port or 443) == (address.host, address.port)
        assert tuple(filter(None, url.path.split("/"))) == address.path
