"""Reads Graph's permissions as the principals that may read a file. It makes no call.

A principal's key is `user:ID`, `group:ID`, `owners:ID` (of a group), `site-group:ID`, `everyone:internal`,
`everyone:all`, or `unknown:`, which hides the file.
"""

import re
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from typing import Any

UNKNOWN = "unknown:"
_READING = {"read", "write", "owner", "full control", "design", "edit", "contribute"}
# These allow no download in SharePoint, whereas a reader here gets the original.
_NOT_READING = {"limited access", "web-only limited access", "view only", "restricted view"}
_CLAIMS = [
    (r"c:0o\.c\|federateddirectoryclaimprovider\|([\w-]+)_o", "owners:{}"),
    (r"c:0o\.c\|federateddirectoryclaimprovider\|([\w-]+)", "group:{}"),
    (r"c:0t\.c\|tenant\|([\w-]+)", "group:{}"),
    (r"c:0-\.f\|rolemanager\|spo-grid-all-users\b.*", "everyone:internal"),
    (r"c:0\(\.s\|true", "everyone:all"),
    (r"i:0#\.f\|membership\|([^\s\x00]+)", "user:{}"),
    # SharePoint's own account and apps are no people.
    (r"sharepoint\\system|i:0i\.t\|.*", ""),
]


def principal_of_claim(login_name: object) -> str:
    """For SharePoint's own name of a person or group. Empty for what stands for nobody."""
    for pattern, key in _CLAIMS:
        if found := re.fullmatch(pattern, str(login_name).lower()):
            return key.format(*found.groups())
    return UNKNOWN


def _principal(identity: dict[str, Any]) -> str:
    claim = principal_of_claim((identity.get("siteUser") or {}).get("loginName"))
    # Only the claim tells a group's owners from its members.
    if claim.startswith(("owners:", "group:", "everyone:")):
        return claim
    for facet, kind in (("siteGroup", "site-group"), ("group", "group"), ("user", "user")):
        if re.fullmatch(r"[\w-]+", found := str((identity.get(facet) or {}).get("id") or "")):
            return f"{kind}:{found}"
    is_app = "application" in identity and identity.keys().isdisjoint({"user", "group", "siteGroup"})
    return "" if is_app else claim


def _end(permission: dict[str, Any]) -> str:
    end = datetime.fromisoformat(permission.get("expirationDateTime") or "0001-01-01")
    return "" if end.year == 1 else end.replace(tzinfo=end.tzinfo or UTC).isoformat()


def _readers(permission: dict[str, Any]) -> Iterator[tuple[str, str]]:
    roles = {role.lower().removeprefix("sp.") for role in permission["roles"]}
    link = permission.get("link") or {}
    if roles <= _NOT_READING or link.get("preventsDownload") or link.get("scope") == "existingAccess":
        return
    one = permission.get("grantedToV2") or permission.get("grantedTo")
    several = permission.get("grantedToIdentitiesV2") or permission.get("grantedToIdentities") or []
    identities = [*([one] if one else []), *several]
    # Sharing links and unaccepted invitations grant nobody access here.
    if not roles & _READING or not (identities or link or permission.get("invitation")):
        yield UNKNOWN, ""
        return
    for key in filter(None, map(_principal, identities)):
        yield key, _end(permission)


def readers_in(permissions: Iterable[Any]) -> list[list[str]]:
    """Sorted pairs of a principal's key and the time at which its permission ends, or ""."""
    pairs: set[tuple[str, str]] = set()
    for permission in permissions:
        try:
            pairs.update(_readers(permission))
        except (AttributeError, KeyError, TypeError, ValueError):
            pairs.add((UNKNOWN, ""))
    return [list(pair) for pair in sorted(pairs)]
