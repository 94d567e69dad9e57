from datetime import timedelta
from importlib import import_module

import pytest
from django.db import connection
from django.db.models import F
from django.urls import reverse
from django.utils import timezone

from jobs.models import Job
from knowledge.access_lists import access_to
from knowledge.admin_access import places
from knowledge.deletion import delete_collection
from knowledge.metadata.values import metadata_of
from knowledge.models import GRANTS, Content, Document, Folder
from knowledge.sharing import unrestrict
from knowledge.sources import stages
from knowledge.sources.connections import change_source, sync_now, unfollow
from knowledge.sources.models import NextSync, Source
from knowledge.sources.sync_run import start_due_syncs, start_sync
from tenants.errors import Refusal
from tenants.isolation import in_tenant
from tests.guards.traces import tables_holding
from tests.knowledge.sources.following import Followed
from tests.support import graph_server as microsoft
from tests.support.factories import document_at, drain, make_member, step
from tests.support.graph_server import link, to_claim, to_group, to_site_group, to_user
from tests.support.web import signed_in


@pytest.fixture
def graph(settings, tmp_path, monkeypatch):
    with microsoft.GraphServer(tmp_path) as server:
        monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(server.authority))
        settings.GRAPH_URL, settings.GRAPH_LOGIN_URL = f"{server.url}/v1.0", server.url
        for name in ("ada", "ben", "cem"):
            server.add_user(name, f"{name.title()}@Example.com")
        server.share("", to_user("ada"))
        yield server


@pytest.fixture
def library(member, graph):
    """Its first sync is waiting. Ada and Ben may read the collection, and Ada the whole library."""
    app = {"directory_id": microsoft.DIRECTORY, "client_id": microsoft.CLIENT, "credential": microsoft.SECRET}
    followed = Followed(member).follow(
        kind="sharepoint", location=microsoft.SITE, library="shared documents", **app
    )
    followed.ada, followed.ben = followed.reader("ada@example.com"), followed.reader("ben@example.com")
    return followed


def test_changes_arrive_and_only_changed_files_are_downloaded(graph, library):
    for path in ("a/b/one.txt", "a/two.txt", "c/dingo.txt", "x.txt", "y.txt"):
        graph.put(path, path)
    assert library.sync() == {"added": 5}
    before = library.documents(library.ada)
    assert metadata_of([before["x.txt"]])[before["x.txt"]]["source_url"] == f"{microsoft.SITE}/x.txt"
    graph.requests.clear()
    assert (library.sync(), graph.asked("/items/")) == ({}, [])
    for old, new in [("a", "z/renamed"), ("x.txt", "t.txt"), ("y.txt", "x.txt"), ("t.txt", "y.txt")]:
        graph.move(old, new)
    graph.put("z/renamed/two.txt", "second")
    graph.delete("c")
    assert library.sync() == {"changed": 1, "moved": 4, "deleted": 1}
    after = library.documents(library.ada)
    assert (after["z/renamed/b/one.txt"], after["y.txt"]) == (before["a/b/one.txt"], before["x.txt"])
    assert len(graph.asked("/download/")) == 1
    assert library.folders(library.ada) == ["z", "z/renamed", "z/renamed/b"]
    assert tables_holding("dingo") == tables_holding(microsoft.SECRET) == []


def test_no_document_or_folder_is_open_after_any_job(graph, library, monkeypatch):
    monkeypatch.setattr(stages, "BATCH", 1)
    graph.put("hr/pay.txt", "pay")
    graph.put("hr/ben/own.txt", "own", to_user("ben"))
    for _ in range(2):
        sync_now(**library.target)
        while step():
            assert library.paths(library.owner) == library.folders(library.owner) == []
            assert not any("pay" in path for path in library.paths(library.ben))
            assert not any("ben" in path for path in library.folders(library.ada))
        graph.move("hr", "staff")
    assert (library.paths(library.ada), library.paths(library.ben)) == (
        ["staff/pay.txt"],
        ["staff/ben/own.txt"],
    )


def test_inherited_permissions_follow_a_folders_sharing_and_its_move(graph, library):
    graph.put("a/b/one.txt", "one")
    graph.share("locked", to_user("ben"))
    library.sync()
    graph.move("a", "locked/a")
    library.sync()
    assert (library.paths(library.ada), library.paths(library.ben)) == ([], ["locked/a/b/one.txt"])
    graph.share("locked", link("users", "ada"), link("organization"))
    library.sync()
    assert (library.paths(library.ada), library.folders(library.ben)) == (["locked/a/b/one.txt"], [])


def test_a_change_that_delta_keeps_quiet_about_is_found_within_a_day(graph, library):
    graph.put("one.txt", "one")
    library.sync()
    graph.items["root"]["permissions"] = []
    library.source.items.update(asked_at=timezone.now() - timedelta(hours=25))
    library.sync()
    assert library.paths(library.ada) == []


def test_nested_groups_are_followed_and_reach_later_members_with_a_verified_address(graph, library):
    graph.groups = {"outer": ["ada", "inner"], "inner": ["ben", "cem"]}
    graph.put("one.txt", "one", to_group("outer"), to_user("left-long-ago"))
    library.sync()
    assert library.paths(library.ben) == ["one.txt"]
    graph.groups["inner"].remove("ben")
    graph.users["ada"]["accountEnabled"] = False
    cem = library.reader("cem@example.com")
    for verified in (False, True):
        cem.user.verified = verified
        cem.user.save()
        library.sync()
        assert [bool(library.paths(one)) for one in (library.ada, library.ben, cem)] == [
            False,
            False,
            verified,
        ]


def test_everyone_leaves_out_guests_and_an_expired_permission_ends(graph, library):
    graph.users["ben"]["userType"] = "Guest"
    graph.put("all.txt", "all", to_claim("c:0-.f|rolemanager|spo-grid-all-users/directory-1"))
    graph.put("past.txt", "past", to_user("ben", expirationDateTime="2020-01-01T00:00:00Z"))
    graph.put("future.txt", "future", to_user("ben", expirationDateTime="2999-01-01T00:00:00Z"))
    library.sync()
    assert (library.paths(library.ada), library.paths(library.ben)) == (["all.txt"], ["future.txt"])


def test_a_site_group_hides_its_files_until_a_certificate_resolves_it(graph, library):
    graph.groups, graph.owners = {"team": ["ada", "ben"]}, {"team": ["ada"]}
    graph.site_groups[3] = ["SHAREPOINT\\system", "c:0o.c|federateddirectoryclaimprovider|team_o"]
    graph.site_groups[4] = ["i:0#.f|membership|ben@corp.invalid"]
    graph.put("owners.txt", "owners", to_site_group(3))
    graph.put("both.txt", "both", to_site_group(4), to_user("ada"))
    library.sync()
    assert (library.paths(library.ada), library.remarks) == ([], {"site_group": (2, [])})
    change_source(**library.target, credential=microsoft.certificate_pem())
    library.sync()
    assert (library.paths(library.ada), library.paths(library.ben)) == (
        ["both.txt", "owners.txt"],
        ["both.txt"],
    )


@pytest.mark.parametrize(("address", "code"), [("/permissions", "no_permissions"), ("/groups/", "directory")])
def test_what_cannot_be_resolved_hides_the_document_until_it_can(graph, library, address, code):
    graph.groups["team"] = ["ben"]
    graph.put("one.txt", "one")
    library.sync()
    graph.share("one.txt", to_user("ada"), to_group("team"))
    graph.fail(address, 403)
    library.sync()
    assert (library.paths(library.ada), library.remarks) == ([], {code: (1, [])})
    library.sync()
    assert (library.paths(library.ada), library.remarks) == (["one.txt"], {})


def test_a_file_that_is_locked_during_its_download_is_hidden(graph, library):
    graph.put("one.txt", "one")
    graph.before_download = lambda: graph.share("one.txt", to_user("ben"))
    library.sync()
    assert (library.paths(), library.paths(library.ada)) == (["one.txt"], [])
    library.sync()
    assert library.paths(library.ben) == ["one.txt"]


def test_an_expired_delta_link_lists_everything_and_finds_the_deletions(graph, library):
    graph.put("one.txt", "one")
    graph.put("two.txt", "two")
    library.sync()
    graph.delete("two.txt")
    graph.expire_delta_links()
    graph.tokens.clear()
    assert (library.sync(), len(graph.asked("/download/"))) == ({"deleted": 1}, 2)
    graph.delete("one.txt")
    graph.expire_delta_links()
    for _ in range(2):
        assert (library.sync(), library.source.problem) == ({}, "empty")
    assert library.sync(allow_empty=True) == {"deleted": 1}


@pytest.mark.parametrize(("address", "status"), [("/delta", 429), ("/download/", 503)])
def test_a_throttled_sync_waits_as_long_as_it_is_told_and_goes_on(graph, library, address, status):
    for name in "abc":
        graph.put(f"{name}.txt", name)
    graph.fail(address, status, times=7, after=1, **{"Retry-After": 120})
    while len(graph.asked(address)) < 2:
        assert step()
    waiting = Job.objects.get(kind="sources.step", state=Job.State.QUEUED)
    assert 110 < (waiting.not_before - timezone.now()).total_seconds() <= 120
    drain()
    assert (library.status.counts["added"], library.status.error) == (3, "")


def test_a_source_that_fails_deletes_nothing_and_the_next_sync_goes_on_from_there(graph, library):
    graph.put("one.txt", "one")
    library.sync()
    graph.delete("one.txt")
    for name in "abcd":
        graph.put(f"{name}.txt", name)
    for status, problem in [
        (503, "unreachable"),
        (403, "forbidden"),
        (404, "no_library"),
        (200, "bad_reply"),
    ]:
        graph.fail("/delta", status, times=99, after=status == 503)
        assert (library.sync(), library.source.problem) == ({}, problem)
        assert library.paths(library.ada) == ["one.txt"]
        graph.recover()
    graph.requests.clear()
    assert (library.sync(), len(graph.asked("/delta"))) == ({"added": 4, "deleted": 1}, 1)


def test_a_file_that_never_comes_does_not_hold_up_the_others(graph, library):
    graph.put("one.txt", "one")
    graph.put("two.txt", "two")
    graph.fail(f"/download/{graph.id_of('two.txt')}", 504, times=99)
    assert (library.sync(), library.remarks) == ({"added": 1}, {"not_fetched": (1, [])})


def test_a_long_first_sync_takes_lost_rights_away_in_between(graph, library, monkeypatch):
    monkeypatch.setattr(stages, "BATCH", 1)
    monkeypatch.setattr(stages, "LIST_AGAIN_SECONDS", -1)
    graph.put("one.txt", "one")
    graph.put("two.txt", "two")
    while not library.paths(library.ada):
        assert step()
    graph.share("", to_user("ben"))
    drain()
    assert (library.paths(library.ada), library.paths(library.ben)) == ([], ["one.txt", "two.txt"])


def test_a_wrong_secret_is_named_and_a_link_to_another_server_gets_no_token(graph, library, tmp_path):
    change_source(**library.target, credential="wrong")
    library.sync()
    assert "AADSTS7000215" in library.status.error
    change_source(**library.target, credential=microsoft.SECRET)
    library.sync()
    with microsoft.GraphServer(tmp_path) as other:
        graph.fail("/delta", 410, Location=f"{other.url}/v1.0/drives/b!drive/root/delta")
        library.sync()
    assert (other.requests, library.source.problem) == ([], "bad_reply")


@pytest.mark.parametrize("end", [unfollow, delete_collection])
def test_nobody_changes_its_rights_here_and_its_documents_go_with_it(graph, library, end):
    graph.put("hr/one.txt", "one")
    library.sync()
    with pytest.raises(Refusal, match="SharePoint decides"):
        unrestrict(actor=None, target=document_at(library.collection, "hr/one.txt"))
    assert [place.path for place in places(make_member(library.owner.tenant, admin=True))] == [""]
    end(**library.target)
    assert not Content.objects.exists()


def pass_time(library, **span):
    """Moves every stored time into the past."""
    span, source = timedelta(**span), library.source
    Source.objects.update(closes_at=F("closes_at") - span)
    NextSync.objects.update(at=F("at") - span, permissions_at=F("permissions_at") - span)
    source.items.update(asked_at=F("asked_at") - span)
    for model in (Document, Folder):
        GRANTS[model][0].objects.update(ends_at=F("ends_at") - span)


def sweep():
    with in_tenant(None):
        start_due_syncs()
    drain()


def test_a_permission_expires_by_the_clock_without_a_sync(graph, library):
    soon, later = ((timezone.now() + timedelta(hours=hours)).isoformat() for hours in (1, 3))
    graph.groups["team"] = ["ben"]
    graph.put("a/short.txt", "short", to_user("ben", expirationDateTime=soon), to_user("ada"))
    twice = [to_user("ben", expirationDateTime=soon), to_group("team") | {"expirationDateTime": later}]
    graph.put("a/b/long.txt", "long", *twice)
    library.sync()
    assert library.paths(library.ben) == ["a/b/long.txt", "a/short.txt"]
    pass_time(library, hours=2)
    assert (library.paths(library.ben), library.folders(library.ben)) == (["a/b/long.txt"], ["a", "a/b"])
    readers = access_to(document_at(library.collection, "a/short.txt")).readers
    assert [reader.member for reader in readers] == [library.ada]
    pass_time(library, hours=2)
    assert (library.paths(library.ben), library.folders(library.ben)) == ([], [])
    assert library.paths(library.ada) == ["a/short.txt"]
    graph.share("a/short.txt", to_user("ben"))
    library.sync()
    assert "a/short.txt" in library.paths(library.ben)


@pytest.mark.parametrize("minutes", [0, 7 * 24 * 60])
def test_permissions_are_confirmed_daily_whatever_the_interval(graph, library, minutes):
    change_source(**library.target, interval_minutes=minutes)
    graph.put("one.txt", "one")
    library.sync()
    before = library.source.succeeded_at
    graph.items["root"]["permissions"] = [to_user("ben")]
    graph.put("new.txt", "new")
    pass_time(library, hours=23)
    sweep()
    assert library.paths(library.ada) == ["one.txt"]
    pass_time(library, hours=1)
    sweep()
    assert (library.paths(library.ada), library.paths(library.ben)) == ([], ["one.txt"])
    assert (library.source.succeeded_at, bool(library.status.next_at)) == (before, bool(minutes))
    start_sync(library.source, only_permissions=True)
    assert library.sync() == {"added": 1}


@pytest.mark.parametrize(("minutes", "address"), [(15, "/delta"), (15, "/users/"), (0, "/delta")])
def test_a_library_closes_after_a_day_of_failures_and_opens_again(graph, library, minutes, address):
    change_source(**library.target, interval_minutes=minutes)
    graph.put("a/one.txt", "one")
    library.sync()
    graph.fail(address, 429, times=999)
    for span in ({"minutes": minutes or 24 * 60}, {"hours": 23}):
        pass_time(library, **span)
        sweep()
        assert (library.source.problem, library.paths(library.ada)) == ("throttled", ["a/one.txt"])
    pass_time(library, hours=1)
    assert (library.paths(library.ada), library.folders(library.ada)) == ([], [])
    page = signed_in(library.ada).get(reverse("knowledge:folder", args=[library.collection.name]))
    assert "hidden until a sync confirms" in page.text
    graph.recover()
    sweep()
    assert (library.paths(library.ada), library.folders(library.ada)) == (["a/one.txt"], ["a"])


def test_a_deleted_group_counts_as_empty(graph, library):
    change_source(**library.target, credential=microsoft.certificate_pem())
    graph.groups["team"] = ["ben"]
    gone = ["c:0t.c|tenant|team", "c:0o.c|federateddirectoryclaimprovider|gone_o"]
    graph.site_groups[3] = [*gone, "i:0#.f|membership|ada@corp.invalid"]
    graph.put("direct.txt", "direct", to_group("team"), to_user("ada"))
    graph.put("site.txt", "site", to_site_group(3))
    library.sync()
    assert library.paths(library.ben) == ["direct.txt", "site.txt"]
    del graph.groups["team"]
    library.sync()
    assert library.paths(library.ada) == ["direct.txt", "site.txt"]
    assert (library.paths(library.ben), library.remarks) == ([], {})


def test_a_throttled_sign_in_is_waited_for_its_token_is_reused_and_a_wrong_directory_is_named(graph, library):
    graph.put("one.txt", "one")
    graph.fail("/token", 429, **{"Retry-After": 120})
    assert (library.sync(), library.sync(), len(graph.tokens)) == ({"added": 1}, {}, 1)
    Source.objects.update(directory_id="mistyped")
    library.sync()
    assert "AADSTS90002" in library.status.error


def test_a_library_from_before_the_upgrade_is_confirmed_at_once(graph, library):
    change_source(**library.target, interval_minutes=0)
    graph.put("one.txt", "one")
    library.sync()
    NextSync.objects.all().delete()
    Source.objects.update(closes_at=None, succeeded_at=timezone.now() - timedelta(days=3))
    migration = import_module("knowledge.sources.migrations.0003_confirmed_permissions")
    with connection.cursor() as cursor:
        cursor.execute(migration.EXISTING_LIBRARIES)
    assert library.paths(library.ada) == []
    sweep()
    assert library.paths(library.ada) == ["one.txt"]
