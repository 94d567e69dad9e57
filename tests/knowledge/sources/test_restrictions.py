"""Restricted files of a server folder that come back under another name."""

import shutil

import pytest
from django.urls import reverse

from knowledge.models import Role
from knowledge.sharing import grant, restrict
from knowledge.sources.connections import sync_now
from knowledge.sources.models import Source
from knowledge.sources.restrictions import REMEMBERED, awaiting_decision
from tests.knowledge.sources.test_folders import zipped
from tests.support.factories import document_at, folder_at, step
from tests.support.web import signed_in


@pytest.fixture
def followed(on_disk):
    """Its `insider` may read pay.txt, and its `outsider` may not."""
    followed = on_disk({"pay.txt": "pay", "open.txt": "open", "other.md": "other"})
    followed.insider, followed.outsider = followed.reader(), followed.reader()
    pay = document_at(followed.collection, "pay.txt")
    restrict(actor=followed.owner, target=pay)
    grant(actor=followed.owner, target=pay, holder=followed.insider, role=Role.READER)
    return followed


def waiting(followed, member=None):
    return [one.path for one in awaiting_decision(member or followed.owner, followed.collection)]


@pytest.mark.parametrize("target", ["wages.txt", "2027/wages.csv", "open.txt"])
@pytest.mark.parametrize("name_is_reused", [False, True])
def test_a_restricted_file_that_is_renamed_and_edited_is_never_open(followed, share, target, name_is_reused):
    (share / "2027").mkdir()
    (share / "pay.txt").rename(share / target)
    if name_is_reused:
        (share / "pay.txt").write_text("next year")
    if not (name_is_reused and target == "open.txt"):
        (share / target).write_text("higher pay")
    (share / "other.md").write_text("merely edited")
    sync_now(**followed.target)
    while step():
        assert target == "open.txt" or target not in followed.paths(followed.outsider)
    assert followed.paths(followed.outsider) == sorted({"open.txt", "other.md"} - {target})
    assert target in followed.paths(followed.insider)
    assert (waiting(followed), followed.remarks) == ([target], {"in_doubt": (1, [target])})


def test_a_restricted_file_that_is_away_for_a_while_stays_closed_and_later_files_are_open(followed, share):
    (share / "pay.txt").unlink()
    followed.sync()
    lost = followed.source.lost_restrictions
    Source.objects.update(
        lost_restrictions=[one | {"at": one["at"] - REMEMBERED.total_seconds()} for one in lost]
    )
    for name in ("wages.txt", "later.txt"):
        (share / name).write_text(name)
        followed.sync()
    assert followed.paths(followed.outsider) == ["later.txt", "open.txt", "other.md"]


def test_a_recognised_move_raises_no_doubt(followed, share):
    (share / "pay.txt").rename(share / "wages.txt")
    (share / "new.txt").write_text("new")
    followed.sync()
    assert (followed.paths(followed.outsider), waiting(followed)) == (["new.txt", "open.txt", "other.md"], [])


def test_a_restricted_folder_or_zip_member_that_is_renamed_and_edited_stays_closed(on_disk, share):
    followed = on_disk({"hr/pay.txt": "pay", "a.zip": zipped(pay="pay", menu="menu")})
    reader = followed.reader()
    restrict(actor=followed.owner, target=folder_at(followed.collection, "hr"))
    restrict(actor=followed.owner, target=document_at(followed.collection, "a.zip/pay.txt"))
    (share / "a.zip").write_bytes(zipped(wages="higher", menu="new menu"))
    followed.sync()
    (share / "staff").mkdir()
    (share / "staff/wages.txt").write_text("higher pay")
    shutil.rmtree(share / "hr")
    followed.sync()
    assert followed.paths(reader) == ["a.zip/menu.txt"]
    assert waiting(followed) == ["a.zip/wages.txt", "staff/wages.txt"]


def test_a_file_that_may_be_one_of_two_is_closed_to_the_readers_of_only_one(followed, share):
    other = document_at(followed.collection, "other.md")
    restrict(actor=None, target=other)
    grant(actor=None, target=other, holder=followed.outsider, role=Role.OWNER)
    for name in ("pay.txt", "other.md"):
        (share / name).unlink()
    (share / "which.txt").write_text("either")
    followed.sync()
    assert followed.paths(followed.insider) == followed.paths(followed.outsider) == ["open.txt"]
    assert waiting(followed) == ["which.txt"]


def test_only_the_owner_is_asked_and_keeps_or_lifts_the_restriction(followed, share):
    (share / "pay.txt").unlink()
    for name in ("wages.txt", "menu.txt"):
        (share / name).write_text(name)
    followed.sync()
    name, ids, owner = followed.collection.name, followed.documents(), signed_in(followed.owner)
    page, form = (reverse(f"knowledge:{route}", args=[name]) for route in ("folder", "source_restrictions"))
    for member in (followed.insider, followed.outsider):
        client = signed_in(member)
        assert "stay restricted?" not in client.get(page).text
        assert client.post(form, {"action": "lift", "document": ids["wages.txt"]}).status_code == 404
    assert "stay restricted?" in owner.get(page).text
    owner.post(form, {"action": "lift", "document": ids["menu.txt"]})
    route = f"/api/collections/{name}/source/restrictions/"
    assert owner.get(route).json() == {"documents": [ids["wages.txt"]]}
    kept = owner.post(route, {"documents": [ids["wages.txt"]], "restricted": True}, "application/json")
    assert (kept.json(), followed.remarks) == ({"documents": []}, {})
    assert followed.paths(followed.outsider) == ["menu.txt", "open.txt", "other.md"]


@pytest.mark.parametrize(
    ("target", "text"), [("wages.md", "pay"), ("open.txt", "pay"), ("Pay - Copy (2).txt", "higher pay")]
)
def test_a_copy_of_a_restricted_file_stays_closed(followed, share, target, text):
    (share / target).write_text(text)
    (share / "payment.txt").write_text("unrelated")
    followed.sync()
    assert followed.paths(followed.outsider) == sorted({"open.txt", "other.md", "payment.txt"} - {target})
    assert (target in followed.paths(followed.insider), waiting(followed)) == (True, [target])


def test_a_copy_out_of_a_restricted_folder_stays_closed_and_one_within_it_raises_no_doubt(on_disk, share):
    followed = on_disk({"hr/pay.txt": "pay"})
    restrict(actor=followed.owner, target=folder_at(followed.collection, "hr"))
    for target in ("hr/again.txt", "wages.txt"):
        shutil.copy(share / "hr/pay.txt", share / target)
    followed.sync()
    assert (followed.paths(followed.reader()), waiting(followed)) == ([], ["wages.txt"])


@pytest.mark.parametrize("edited", [[], ["open.txt"], ["pay.txt"], ["open.txt", "pay.txt"]])
def test_a_restricted_file_that_swaps_names_with_an_open_one_stays_closed(followed, share, edited):
    for old, new in (("pay.txt", "aside"), ("open.txt", "pay.txt"), ("aside", "open.txt")):
        (share / old).rename(share / new)
    for name in edited:
        (share / name).write_text(f"{name} with more")
    followed.sync()
    assert (followed.paths(followed.outsider), waiting(followed)) == (["other.md"], ["open.txt"])


def test_two_restricted_files_that_are_both_edited_keep_their_roles(followed, share):
    restrict(actor=followed.owner, target=document_at(followed.collection, "open.txt"))
    for name in ("pay.txt", "open.txt"):
        (share / name).write_text(f"{name} with more")
    followed.sync()
    assert (followed.paths(followed.insider), waiting(followed)) == (["other.md", "pay.txt"], [])
