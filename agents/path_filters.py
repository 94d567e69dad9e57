"""Updates profiles' path filters when a folder is renamed or moved."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial

from django.db import transaction
from django.utils.translation import gettext as _

from agents.blueprints import LONGEST_PATH_FILTER
from agents.models import Profile
from agents.profiles import collection_ids, open_profiles
from agents.run_data import AnswerData
from jobs.models import Run
from knowledge.models import Collection, Document
from knowledge.paths import clean_path, pattern_as_regex
from tenants.audit import audit
from tenants.errors import Refusal
from tenants.models import Member


@contextmanager
def follow_moves(actor: Member | None, collection: Collection, moves: Mapping[str, str]) -> Iterator[None]:
    """Rewrites a filter that names a moved folder, if it then matches exactly the same documents.

    Otherwise a member's move is refused. A source's move cannot be, so the profile is marked as outdated.
    """
    filtered = Profile.objects.filter(settings__path_filter__regex=".").order_by("pk")
    before = {
        profile: _matched(profile, profile.settings["path_filter"])
        for profile in filtered.select_for_update(no_key=True)
        if collection_ids(profile).filter(pk=collection.pk).exists()
    }
    yield
    renames = {old: new for old, new in moves.items() if old.rpartition("/")[0] == new.rpartition("/")[0]}
    for profile, documents in before.items():
        pattern = clean_path(profile.settings["path_filter"])
        still = _matched(profile, pattern)
        if documents and documents <= still:
            continue
        followed = _with_new_path(pattern, moves) or (documents and _with_new_name(pattern, renames))
        if followed and len(followed) <= LONGEST_PATH_FILTER and _matched(profile, followed) == documents:
            _set_filter(actor, profile, followed)
        elif documents and (followed or (renames and not still)):
            if actor:
                raise _in_the_way(actor, profile)
            Profile.objects.filter(pk=profile.pk).update(filter_outdated=True)
            audit(None, "profile.filter_outdated", profile=profile.slug)


def require_current_filter(profile: Profile) -> None:
    """Refuses an outdated filter, with which an answer would silently miss documents."""
    if profile.filter_outdated:
        message = _(
            "A folder was renamed or moved at its source, and the path filter of “%(name)s” now misses its "
            "documents. Ask an admin to check the filter and save the profile."
        )
        raise Refusal(message % {"name": profile.name})


def _matched(profile: Profile, pattern: str) -> set[int]:
    """The matching documents regardless of permissions, since the filter serves every member."""
    documents = Document.objects.filter(collection__in=collection_ids(profile))
    return set(documents.filter(path__regex=pattern_as_regex(pattern)).values_list("pk", flat=True))


def _with_new_path(pattern: str, moves: Mapping[str, str]) -> str | None:
    """For a pattern that begins with a moved folder."""
    old = max((old for old in moves if f"{pattern}/".startswith(f"{old}/")), key=len, default=None)
    return old and moves[old] + pattern[len(old) :]


def _with_new_name(pattern: str, renames: Mapping[str, str]) -> str | None:
    """For a pattern that names a renamed folder after a wildcard, such as `**/2025/**`."""
    names = {old.rpartition("/")[2]: new.rpartition("/")[2] for old, new in renames.items()}
    renamed = "/".join(names.get(part, part) for part in pattern.split("/"))
    return renamed if renamed != pattern else None


def _set_filter(actor: Member | None, profile: Profile, pattern: str) -> None:
    # After the commit, because a job locks its run before it locks a collection.
    transaction.on_commit(partial(_update_runs, profile, profile.settings["path_filter"], pattern))
    profile.settings["path_filter"] = pattern
    profile.save(update_fields=["settings"])
    values = {"path_filter": pattern}
    audit(actor, "profile.changed", profile=profile.slug, blueprint=profile.blueprint, values=values)


def _update_runs(profile: Profile, old: str, new: str) -> None:
    """Also updates unfinished runs: each has a copy of the filter, and a review may wait for weeks."""
    runs = Run.objects.filter(input__profile=profile.pk, input__settings__path_filter=old)
    for pk in list(runs.values_list("pk", flat=True)):
        with transaction.atomic():
            if run := runs.select_for_update(no_key=True).filter(pk=pk).first():
                AnswerData.of(run).settings["path_filter"] = new
                run.write_input()
                run.save(update_fields=["input"])


def _in_the_way(actor: Member, profile: Profile) -> Refusal:
    message = _(
        "A profile's path filter relies on this folder's path and cannot follow it, so the profile would "
        "miss documents. Nothing was changed. Ask an admin to change the filter first."
    )
    if open_profiles(actor).filter(pk=profile.pk).exists():
        message += " " + _("The profile is “%(name)s”.") % {"name": profile.name}
    return Refusal(message)
