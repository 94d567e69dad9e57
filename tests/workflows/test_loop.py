from datetime import timedelta

import pytest
from django.db.models.functions import Now

from agents.profiles import change_profile
from jobs.claims import claim
from jobs.leases import sweep
from jobs.models import Job, Queue
from jobs.work import perform
from knowledge.imports import import_files
from knowledge.sharing import restrict
from tenants.errors import Refusal
from tenants.models import Tenant
from tests.support.factories import as_files, drain, folder_at, make_collection, step
from tests.support.model_server import unauthorized
from tests.support.workflows import (
    CANTEENS,
    ai,
    appendix_of,
    folder_loop,
    html_of,
    item_in,
    items_in,
    lines_of,
    list_loop,
    listing,
    quoting,
    workflow_chat,
)
from workflows import definition as d
from workflows.retry import retry_item

SITES = {
    "top.md": "At the top.",
    "Sites/Site A/Canteen/menu.md": "Soup in A.",
    "Sites/Site A/Canteen/Old/menu.md": "Stale bread in A.",
    "Sites/Site B/note.md": "Closed in B.",
    "Sites/Site B/Canteen/menu.md": "Salad in B.",
}


def echo(request):
    return f"{request.messages[-1]['content'].rpartition(chr(10))[2]} {item_in(request)}"


def test_parallelism_1_and_8_give_the_same_text_whichever_item_ends_first(member, model_server):
    make_collection(member, {f"Canteen {n}/menu.md": f"Dish {n}." for n in (1, 2, 10, 11)})
    model_server.respond = quoting
    reports = []
    for parallelism in (1, 8):
        answered = workflow_chat(member, folder_loop(parallelism=parallelism), concurrent_calls=1).send(
            "Menu?"
        )
        claimed = list(iter(lambda: claim(Queue.MODEL), None))
        assert len(claimed) == min(parallelism, 4)
        for job in reversed(claimed):
            perform(job)
        drain()
        reports.append((answered.prose, appendix_of(answered).extra["sources"]))
    assert answered.run.slot_limit == 8
    assert reports[0] == reports[1]
    assert reports[0][0] == "\n\n".join(
        f"## Canteen {n}\n\nDish {n}. [{at}]" for at, n in enumerate((1, 2, 10, 11), 1)
    )


@pytest.mark.parametrize(("calls", "opened"), [(2, 6), (8, 4)])
def test_items_wait_ready_only_where_the_slots_keep_to_the_parallelism(member, model_server, calls, opened):
    model_server.queue({"entries": list("abcdefgh")})
    answered = workflow_chat(member, listing(), list_loop(parallelism=4), concurrent_calls=calls).send("Go")
    step()
    assert (Job.objects.filter(state="queued").count(), answered.run.slot_limit) == (opened, max(calls, 4))
    assert [line.state for line in items_in(answered).values()] == ["running"] * 4 + ["pending"] * 4


def test_a_worker_that_dies_in_mid_loop_repeats_no_finished_item(member, model_server):
    model_server.queue({"entries": ["a", "b", "c", "d"]})
    model_server.respond = echo
    answered = workflow_chat(member, listing(), list_loop(parallelism=2)).send("Go")
    step(), step()
    held_by_the_dead = claim(Queue.MODEL)
    Job.objects.filter(pk=held_by_the_dead.pk).update(lease_until=Now() - timedelta(seconds=1))
    sweep()
    drain()
    assert [item_in(request) for request in model_server.requests] == [None, "a", "b", "c", "d"]
    assert answered.prose.count("Answer.") == 4


def test_a_failed_item_stops_no_other_and_is_retried_alone_from_its_failed_step(member, model_server):
    broken = {"Second. b"}
    model_server.queue({"entries": ["a", "b"]})
    model_server.respond = lambda request: unauthorized() if echo(request) in broken else echo(request)
    loop = list_loop(ai("one", "First."), ai("two", "Second."), result=["two", "one"])
    after = ai("after", "Sum up.", context=[d.Link(step="loop"), d.Link(step="loop", inner="one")])
    answered = workflow_chat(member, listing(), loop, after).ask("Go")
    failed = items_in(answered)["b"]
    assert (answered.run.state, failed.state) == ("done", "failed")
    given = model_server.requests[-1].text
    assert "## a\n\nSecond. a\n\nFirst. a\n\n## b\n\nFirst. b\n\nNo answer: Two: " in given
    assert "## a\n\nFirst. a\n\n## b\n\nFirst. b\n\nNo answer: Two: " in given
    assert "Retry" in html_of(answered)
    assert "1 of 2 items failed" in appendix_of(answered).markdown

    broken.clear()
    before = len(model_server.requests)
    retry_item(member=member, run_id=answered.run.pk, item_id=failed.item.pk)
    drain()
    assert [echo(request) for request in model_server.requests[before:]] == ["Second. b", "Sum up. None"]
    assert "## b\n\nSecond. b\n\nFirst. b\n<" in model_server.requests[-1].text
    assert (answered.run.state, answered.prose) == ("done", "Sum up. None")
    with pytest.raises(Refusal, match="has failed"):
        retry_item(member=member, run_id=answered.run.pk, item_id=failed.item.pk)


def test_the_step_fails_only_if_every_item_does_and_a_retry_can_still_save_the_run(member, model_server):
    model_server.queue({"entries": ["a", "b"]}, unauthorized(), unauthorized(), "Mended.")
    answered = workflow_chat(member, listing(), list_loop()).ask("Go")
    assert answered.run.state == "failed"
    assert "Every item failed" in answered.run.error
    retry_item(member=member, run_id=answered.run.pk, item_id=items_in(answered)["a"].item.pk)
    drain()
    assert (answered.run.state, answered.run.error) == ("done", "")
    assert answered.prose.startswith("## a\n\nMended.\n\n## b\n\nNo answer: ")


@pytest.mark.parametrize(("saved", "ceiling"), [(2, 500), (100, 2)])
def test_more_items_than_the_maximum_stop_the_step_before_any_runs(member, model_server, saved, ceiling):
    model_server.queue({"entries": ["a", "b", "c"]})
    chat = workflow_chat(member, listing(), list_loop(max_items=saved))
    Tenant.objects.filter(pk=member.tenant_id).update(max_loop_items=ceiling)
    answered = chat.ask("Go")
    assert "There are 3 items, and this loop takes at most 2. None was run." in answered.run.error
    assert len(model_server.requests) == 1


def test_no_items_end_the_run_with_a_notice(member, model_server):
    model_server.queue({"entries": []})
    answered = workflow_chat(member, listing(), list_loop(), ai("after")).ask("Go")
    assert (answered.run.state, len(model_server.requests)) == ("done", 1)
    assert "found no items" in answered.prose


def test_folders_count_by_depth_and_each_sees_only_its_own_documents(member, model_server):
    collection = make_collection(member, SITES)
    root = folder_at(collection, "Sites").pk
    model_server.respond = quoting

    def seen(subfolders=False, **options):
        model_server.requests.clear()
        inner = ai("answer", binding=d.Binding(current_folder=True, subfolders=subfolders))
        answered = workflow_chat(member, folder_loop(inner, root=root, **options)).ask("Menu?")
        texts = {item_in(r): [t for t in SITES.values() if t in r.text] for r in model_server.requests}
        return texts, lines_of(answered)["loop"].notices

    skipped = ["1 folder was skipped because it holds no document."]
    assert seen() == ({"Site B": ["Closed in B."]}, skipped)
    own = {
        "Site A / Canteen": ["Soup in A."],
        "Site B": ["Closed in B."],
        "Site B / Canteen": ["Salad in B."],
    }
    assert seen(depth=2) == (own, skipped)
    below = {"Site A": ["Soup in A.", "Stale bread in A."], "Site B": ["Closed in B.", "Salad in B."]}
    assert seen(subfolders=True, skip_empty=False) == (below, [])
    restrict(actor=None, target=folder_at(collection, "Sites/Site B"))
    assert list(seen(depth=None)[0]) == ["Site A / Canteen", "Site A / Canteen / Old"]


def test_an_earlier_step_names_the_folders_that_were_there_when_the_run_started(member, model_server):
    collection = make_collection(member, CANTEENS)
    model_server.queue("sOUTH, West, Moon")
    model_server.respond = quoting
    chat = workflow_chat(member, ai("names"), folder_loop(names_step="names"))
    answered = chat.send("Friday?")
    import_files(actor=member, collection=collection, files=as_files({"West/menu.md": "Rice."}))
    change_profile(actor=None, profile=chat.thread.profile, settings={"definition": {"steps": []}})
    drain()
    assert answered.prose == "## South\n\nOn Friday there is lentil stew. [1]"
    assert "1 folder was skipped because it was not named." in html_of(answered)
    assert "These names matched no folder: “West”, “Moon”." in html_of(answered)


def test_a_reference_narrows_the_folders_of_several_collections_to_one(member, model_server):
    make_collection(member, CANTEENS, name="ours")
    make_collection(member, {"West/menu.md": "Rice."}, name="theirs")
    model_server.respond = quoting
    chat = workflow_chat(member, folder_loop())
    assert list(items_in(chat.send("Friday?"))) == ["ours / North", "ours / South", "theirs / West"]
    drain()
    assert list(items_in(chat.ask("Friday in #theirs?"))) == ["West"]
    assert "“#other” does not exist" in chat.ask("Friday in #other?").run.error


def test_a_folder_locked_in_mid_run_fails_its_item_and_reaches_no_model(member, model_server):
    collection = make_collection(member, CANTEENS)
    model_server.respond = quoting
    answered = workflow_chat(member, folder_loop()).send("Friday?")
    restrict(actor=None, target=folder_at(collection, "South"))
    drain()
    assert [item_in(request) for request in model_server.requests] == ["North"]
    assert {label: line.state for label, line in items_in(answered).items()} == {
        "North": "done",
        "Item 2": "failed",
    }
