import pytest

from agents.scopes import profile_scope, scope_of
from knowledge.imports import import_files
from knowledge.moves import move
from tenants.errors import Refusal
from tenants.models import AuditEntry
from tests.support.asking import Chat
from tests.support.factories import as_files, folder_at, make_collection


def holding(member, *paths):
    collection = make_collection(member)
    import_files(actor=member, collection=collection, files=as_files(dict.fromkeys(paths, "text")))
    return collection


def read_by(member, profile):
    profile.refresh_from_db()
    return sorted(profile_scope(member, profile).documents().values_list("path", flat=True))


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("in/bills", "in/paid"),
        ("in/bills/2025/**", "in/paid/2025/**"),
        ("**/bills/**/*.txt", "**/paid/**/*.txt"),
        ("in/**", "in/**"),
    ],
)
def test_a_path_filter_follows_its_renamed_folder(member, before, after, django_capture_on_commit_callbacks):
    collection = holding(member, "in/bills/2025/a.txt", "other/b.txt")
    chat = Chat.of(member, path_filter=before)
    running = chat.send()
    with django_capture_on_commit_callbacks(execute=True):
        move(actor=member, target=folder_at(collection, "in/bills"), name="paid")
    profile = chat.thread.profile
    assert (read_by(member, profile), profile.settings["path_filter"]) == (["in/paid/2025/a.txt"], after)
    assert scope_of(running.run).documents().count() == 1
    assert AuditEntry.objects.filter(action="profile.changed").count() == (before != after)


@pytest.mark.parametrize(("pattern", "elsewhere"), [("bills/**", "bills/b.txt"), ("bil*/**", "b.txt")])
def test_a_rename_that_the_filter_cannot_follow_is_refused(member, pattern, elsewhere):
    collection = holding(member, "bills/a.txt")
    holding(member, elsewhere)
    profile = Chat.of(member, path_filter=pattern).thread.profile
    with pytest.raises(Refusal, match=profile.name):
        move(actor=member, target=folder_at(collection, "bills"), name="paid")
    assert "bills/a.txt" in read_by(member, profile)


def test_a_folder_can_be_moved_out_of_a_filtered_one(member):
    collection = holding(member, "inbox/march/a.txt", "archive/b.txt")
    profile = Chat.of(member, path_filter="inbox/**").thread.profile
    move(actor=member, target=folder_at(collection, "inbox/march"), into=folder_at(collection, "archive"))
    assert (read_by(member, profile), profile.settings["path_filter"]) == ([], "inbox/**")
