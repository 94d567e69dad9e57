"""Finds the addresses of the people whom a principal stands for."""

from collections.abc import Iterable
from urllib.parse import quote

from knowledge.sources.graph.client import GraphClient, GraphError, Json
from knowledge.sources.graph.permissions import principal_of_claim
from knowledge.sources.problems import ItemProblem, SourceProblem, TemporaryProblem

_FIELDS = "$select=id,mail,userPrincipalName,accountEnabled,userType"


def _addresses(entries: Iterable[Json]) -> set[str]:
    found = set()
    for entry in entries:
        if entry.get("@odata.type", "#microsoft.graph.user") != "#microsoft.graph.user":
            continue
        if not entry.get("userPrincipalName"):
            # Graph leaves out the properties of objects that the app may not read.
            raise ItemProblem("directory")
        if entry.get("accountEnabled") is not False:
            found |= {str(entry[name]).lower() for name in ("userPrincipalName", "mail") if entry.get(name)}
    return found


def _of_site_group(client: GraphClient, number: str) -> set[str]:
    """Graph does not list a site group's members, so the site itself is asked."""
    try:
        users = list(client.values(f"/_api/web/sitegroups/getbyid({number})/users", site=True))
    except TemporaryProblem:
        raise
    except (GraphError, SourceProblem):
        raise ItemProblem("site_group") from None
    keys = filter(None, (principal_of_claim(user.get("LoginName")) for user in users))
    return {address for key in keys for address in addresses_of(client, key)}


def addresses_of(client: GraphClient, key: str) -> set[str]:
    """Raises `ItemProblem` if the principal cannot be resolved."""
    kind, _colon, name = key.partition(":")
    if kind == "site-group":
        return _of_site_group(client, name)
    name = quote(name, safe="@")
    try:
        if kind == "user":
            return _addresses([client.get(f"/users/{name}?{_FIELDS}")])
        if kind in ("group", "owners"):
            relation = "transitiveMembers" if kind == "group" else "owners"
            return _addresses(client.values(f"/groups/{name}/{relation}?{_FIELDS}&$top=999"))
        if kind == "everyone":
            users = client.values(f"/users?{_FIELDS}&$top=999")
            return _addresses(user for user in users if name == "all" or user.get("userType") == "Member")
    except GraphError as declined:
        # SharePoint goes on naming deleted people and groups. That is an answer: nobody.
        if kind != "everyone" and declined.status == 404:
            return set()
        raise ItemProblem("directory") from None
    raise ItemProblem("unknown_permission")
