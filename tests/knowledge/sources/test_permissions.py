import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from knowledge.sources.graph.permissions import UNKNOWN, readers_in
from tests.support.graph_server import link, to_claim, to_user

OWNERS = {"group": {"id": "g"}, "siteUser": {"loginName": "c:0o.c|federateddirectoryclaimprovider|g_o"}}


@pytest.mark.parametrize(
    ("permission", "keys"),
    [
        (to_user("a", expirationDateTime="0001-01-01T00:00:00Z"), ["user:a"]),
        ({"roles": ["write"], "grantedTo": {"user": {"id": "a"}}}, ["user:a"]),
        ({"roles": ["owner"], "grantedToV2": OWNERS}, ["owners:g"]),
        (to_claim("c:0t.c|tenant|g"), ["group:g"]),
        (to_claim("c:0(.s|true"), ["everyone:all"]),
        (link("users", "a", "b"), ["user:a", "user:b"]),
        (link("organization"), []),
        (link("anonymous"), []),
        (link("users", "a") | {"link": {"preventsDownload": True}}, []),
        ({"roles": ["write"], "invitation": {"email": "a@example.com"}}, []),
        ({"roles": ["read"], "grantedToV2": {"application": {"id": "x"}}}, []),
        (to_user("a", "SP.Limited Access"), []),
        (to_user("a", "SP.Auditor"), [UNKNOWN]),
        (to_claim("c:0!.s|forms"), [UNKNOWN]),
        ({"roles": ["read"]}, [UNKNOWN]),
        (to_user("a", expirationDateTime="soon"), [UNKNOWN]),
    ],
)
def test_a_permission_names_those_who_may_read(permission, keys):
    assert readers_in([permission]) == [[key, ""] for key in keys]


NAMES = st.sampled_from(["roles", "link", "grantedToV2", "grantedToIdentitiesV2", "user", "siteUser", "id"])
SHAPES = st.recursive(st.none() | st.integers() | NAMES, lambda x: st.lists(x) | st.dictionaries(NAMES, x))


@settings(max_examples=15, derandomize=True, deadline=None, database=None)
@given(SHAPES)
def test_what_names_no_known_role_lets_nobody_read(shape):
    assert readers_in([shape]) in ([], [[UNKNOWN, ""]])
