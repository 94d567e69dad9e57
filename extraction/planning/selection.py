"""Resolves a selection to documents, and accounts for every document that it leaves out."""

import re
from collections import Counter
from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass, field

from django.db.models import Q

from extraction.facts import Coverage
from extraction.plan import Condition, Plan, Selection
from extraction.planning.years import SEVERAL_YEARS, own_years, years_in_path
from knowledge.models import Content
from knowledge.paths import pattern_as_regex
from knowledge.scope import Scope
from parsing.values.text_search import fold
from tenants.errors import Refusal

# The time to match a pattern grows with the power of their number.
MOST_STARS = 6


@dataclass(slots=True)
class Candidate:
    document: int
    content: int
    collection: int
    path: str
    state: str
    dataset: bool = False
    # Selected without proof that it meets the years and names.
    recheck: bool = False
    # As in `Entry`.
    unjudged: Sequence[str] = ()

    @property
    def ready(self) -> bool:
        return self.state == Content.State.READY


@dataclass
class Resolved:
    """Each list is in path order. Together they hold every document in scope."""

    in_scope: list[Candidate]
    selected: list[Candidate]
    unreadable: list[Candidate] = field(default_factory=list)
    left_out: Counter[str] = field(default_factory=Counter)
    # The collections and folders of the selection that the scope does not hold.
    outside: list[str] = field(default_factory=list)

    def keep(self, reason: str, test: Callable[[Candidate], bool]) -> None:
        kept = [candidate for candidate in self.selected if test(candidate)]
        self.left_out += Counter({reason: len(self.selected) - len(kept)})
        self.selected = kept

    def with_left_out(self) -> "Resolved":
        chosen = {candidate.document for candidate in self.selected}
        for candidate in self.in_scope:
            candidate.recheck |= candidate.document not in chosen
        ready = [candidate for candidate in self.in_scope if candidate.ready]
        return Resolved(self.in_scope, ready, [other for other in self.in_scope if not other.ready])

    @property
    def coverage(self) -> Coverage:
        return Coverage(
            in_scope=len(self.in_scope),
            selected=len(self.selected),
            unreadable=len(self.unreadable),
            left_out=dict(self.left_out),
        )


def resolve(
    scope: Scope, selection: Selection, *, of_any_year: Container[int] = (), of_any_term: Container[int] = ()
) -> Resolved:
    """The last two name contents that pass that test, whatever they print."""
    documents = scope.documents().order_by("path", "pk")
    rows = documents.values_list(
        "pk", "content_id", "collection_id", "path", "content__state", "content__dataset"
    )
    everything = [Candidate(*row) for row in rows]
    resolved = Resolved(everything, everything)
    if selection.collections:
        _keep_collections(resolved, scope, selection.collections)
    if selection.folders:
        _keep_folders(resolved, selection.folders)
    resolved.keep("dataset", lambda candidate: not candidate.dataset)
    # Neither the words nor the date of these are known, so no later test may drop them.
    resolved.unreadable = [candidate for candidate in resolved.selected if not candidate.ready]
    resolved.selected = [candidate for candidate in resolved.selected if candidate.ready]
    if terms := [folded for term in selection.terms if (folded := fold(term))]:
        holding = holders_of(scope, terms) | {c.document for c in everything if c.content in of_any_term}
        resolved.keep("term", lambda c: c.document in holding or any(term in fold(c.path) for term in terms))
    if selection.years:
        _keep_years(resolved, scope, set(selection.years), of_any_year)
    return resolved


def holders_of(scope: Scope, folded_terms: Sequence[str]) -> set[int]:
    """The documents whose text holds any of the terms."""
    tests = (Q(content__parsed__folded_text__contains=term) for term in folded_terms)
    return set(scope.documents().filter(Q(*tests, _connector=Q.OR)).values_list("pk", flat=True))


def named_collections(scope: Scope, name: str) -> set[int]:
    return {c.pk for c in scope.collections() if fold(name).lstrip("#") in (fold(c.name), fold(c.title))}


def _keep_collections(resolved: Resolved, scope: Scope, names: list[str]) -> None:
    wanted: set[int] = set()
    for name in names:
        found = named_collections(scope, name)
        wanted |= found
        resolved.outside += [] if found else [name]
    resolved.keep("collection", lambda candidate: candidate.collection in wanted)


def folder_patterns(paths: Sequence[str], folder: str) -> list[str]:
    """For folded paths: a path or pattern as it is or, if the top level has no such folder, at any depth.

    If none of the paths lies there yet, all the patterns that could come to match.
    """
    if folder.count("*") > MOST_STARS:
        return []
    patterns = [fold(one).strip("/") or "**" for one in (folder, f"**/{folder}/**", f"**/{folder}")]
    for pattern in patterns:
        try:
            matches = re.compile(pattern_as_regex(pattern)).match
        except Refusal:
            return []
        if any(matches(fold(path)) for path in paths):
            return [pattern]
    return patterns


def in_folder(candidates: Sequence[Candidate], folder: str) -> set[int]:
    patterns = folder_patterns([candidate.path for candidate in candidates], folder)
    matches = [re.compile(pattern_as_regex(pattern)).match for pattern in patterns]
    return {one.document for one in candidates if any(match(fold(one.path)) for match in matches)}


def _keep_folders(resolved: Resolved, folders: list[str]) -> None:
    wanted: set[int] = set()
    for folder in folders:
        found = in_folder(resolved.selected, folder)
        wanted |= found
        resolved.outside += [] if found else [folder]
    resolved.keep("folder", lambda candidate: candidate.document in wanted)


def _keep_years(resolved: Resolved, scope: Scope, wanted: set[int], passing: Container[int]) -> None:
    own = own_years(scope, ((candidate.document, candidate.content) for candidate in resolved.selected))

    def may_be_of_the_years(candidate: Candidate) -> bool:
        year = own.get(candidate.content)
        years = [] if year == SEVERAL_YEARS else [year] if year else years_in_path(candidate.path)
        candidate.recheck = not years
        return not years or not wanted.isdisjoint(years)

    resolved.keep("year", lambda candidate: candidate.content in passing or may_be_of_the_years(candidate))


def as_conditions(plan: Plan) -> Plan:
    """The plan with its years and terms judged in each document instead of selecting."""
    selection, conditions = plan.selection, list(plan.document_conditions)
    judged = fold(" ".join(" ".join([c.text, *c.values]) for c in conditions))
    if (years := [str(year) for year in selection.years]) and not all(year in judged for year in years):
        conditions.append(Condition(text=", ".join(years), operator="eq", subject="date", values=years))
    if selection.terms and not any(fold(term) in judged for term in selection.terms):
        conditions.append(Condition(text=", ".join(selection.terms), values=selection.terms))
    by_place = Selection(collections=selection.collections, folders=selection.folders)
    return plan.model_copy(update={"selection": by_place, "document_conditions": conditions})
