"""Finds the `#collection` references in a request."""

import re
from dataclasses import dataclass

from knowledge.scope import Scope

_REFERENCE = re.compile(r"""“[^”]*”|„[^“]*“|"[^"]*"|(?<![\w#&/])#(\w[\w-]*)""")
EVERYWHERE = re.compile(
    r"\b(?:(?:in|from|across|of|aus|über) )?(?:all (?:the |my )?collections|every collection|"
    r"allen? Sammlungen)\b",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Referred:
    # The request without its references.
    text: str
    # By technical name. None if there is no reference; empty if none of them is in scope.
    collections: dict[str, int] | None
    outside: list[str]
    # The request asks for all collections, which clears the thread's earlier references.
    everywhere: bool = False

    @property
    def ids(self) -> list[int] | None:
        return None if self.collections is None else list(self.collections.values())


def references_in(request: str, scope: Scope) -> Referred:
    found: dict[str, int] = {}
    outside: dict[str, None] = {}
    names = scope.collections().values_list("name", "pk") if "#" in request else []
    known = {name.lower(): (name, pk) for name, pk in names}

    def take(match: re.Match[str]) -> str:
        if not match[1]:
            return match[0]
        if hit := known.get(match[1].lower()):
            found[hit[0]] = hit[1]
        elif match[1][0].isdigit() or re.search(r"\d{3}", match[1]):
            # "Invoice #1042" and "#RE-2025-17" are numbers.
            return match[0]
        else:
            outside[match[0]] = None
        return ""

    text = _REFERENCE.sub(take, request)
    if not found and not outside:
        return Referred(request, None, [], everywhere=bool(EVERYWHERE.search(request)))
    return Referred(re.sub(r"[ \t]{2,}", " ", text).strip(), found, list(outside))
