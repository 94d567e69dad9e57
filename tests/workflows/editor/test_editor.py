import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from agents.models import Message, Profile, Thread
from agents.tools import offered_tools
from knowledge.models import Document, Role
from knowledge.sharing import grant, restrict
from providers.endpoints import save_endpoint
from tenants.isolation import in_tenant
from tenants.models import Tenant
from tenants.people import add_group
from tests.support.factories import folder_at, make_collection
from tests.workflows.editor.conftest import Editor
from workflows import definition as d
from workflows.editor import choices
from workflows.settings import definition_of
from workflows.templates import questionnaire


@pytest.fixture
def models(sysadmin):
    common = {"actor": sysadmin, "base_url": "https://models.invalid/v1", "model": "m"}
    modes = {"thorough": {"reasoning_effort": "high"}, "deep": {"timeout": 900}}
    with in_tenant(None):
        return [
            save_endpoint(**common, name="Large", location="EU, Frankfurt", modes=modes).pk,
            save_endpoint(**common, name="Small").pk,
        ]


@pytest.fixture
def looping(editor):
    """With the loop open, whose inner steps are `ai_1` and `ai_2`."""
    editor.add("loop").add("ai", "loop_1", name="Menu", prompt="a").add(
        "ai", "loop_1", name="Hours", prompt="b"
    )
    return editor.press("open:loop_1")


def test_every_kind_of_step_is_built_through_the_forms(editor, admin, models):
    collection, group = make_collection(admin, {"a/b.md": "x"}), add_group(actor=admin, name="Legal")
    folder = folder_at(collection, "a").pk
    editor.enter(controller="tools").add("ai", prompt="\nList\r\nthem", files="on", output="structured")
    editor.press("add:ai_1:fields:").enter(fields__0__name="lines", fields__0__type="records")
    editor.press("add:ai_1:fields.0.fields:").enter(
        fields__0__fields__0__name="sum", fields__0__fields__0__type="number"
    )
    editor.add("loop", path="lines", parallelism="8").enter(label_field="sum")
    editor.add("search", "loop_1", limit="3", binding__profile=False)
    assert editor.form.xpath("//@data-insert") == [
        "{{request}}",
        "{{item}}",
        "{{item.sum}}",
        "{{ai_1}}",
        "{{ai_1.lines}}",
    ]
    editor.enter(binding__collections=[collection.pk], binding__folders=[folder]).add("web", "loop_1")
    editor.add("calculation", sql="SELECT 1").press("add:calculation_1:tables:loop_1").enter(
        tables__0__step="ai_1"
    )
    editor.add("review", answers__step="loop_1", group=group.pk, may_edit=False, revision_endpoint=models[0])
    assert "Where it processes data: EU, Frankfurt" in editor.text
    assert editor.options("revision_controller")[0] == "The assistant's: Tool loop that searches and reads"
    editor.enter(answers__inner="web_1").add("report", heading="On {{request}}", list_sources=False)
    editor.press("add:report_1:parts:review_1")

    lines = d.OutputField(name="lines", type="records", fields=[d.RecordField(name="sum", type="number")])
    binding = d.Binding(collections=[collection.pk], folders=[folder])
    inner = [
        d.SearchStep(id="search_1", query="{{item}}", limit=3, binding=binding),
        d.WebStep(id="web_1", query="{{item}}"),
    ]
    answers = d.Link(step="loop_1", inner="web_1")
    assert editor.saved() == d.Definition(
        controller="tools",
        steps=[
            d.AiStep(id="ai_1", prompt="\nList\nthem", files=True, output="structured", fields=[lines]),
            d.LoopStep(
                id="loop_1", list_step="ai_1", path="lines", label_field="sum", parallelism=8, steps=inner
            ),
            d.CalculationStep(
                id="calculation_1", sql="SELECT 1", tables=[d.ListTable(name="loop_1", step="ai_1")]
            ),
            d.ReviewStep(
                id="review_1", answers=answers, group=group.pk, may_edit=False, revision_endpoint=models[0]
            ),
            d.ReportStep(
                id="report_1", heading="On {{request}}", list_sources=False, parts=[d.Link(step="review_1")]
            ),
        ],
    )


def test_a_template_and_a_copy_bring_their_steps_and_looking_at_them_changes_nothing(as_admin, profile):
    assert not as_admin.submit("admin:agents_profile_add", query="template=questionnaire", slug="q")
    made = Profile.objects.get(slug="q")
    assert as_admin.onward == reverse("admin:workflow_editor", args=[made.pk])
    assert not as_admin.submit("admin:agents_profile_add", query=f"copy={made.pk}", slug="copy")
    english = questionnaire()
    as_admin.cookies["django_language"] = "de"
    editor = Editor(as_admin, Profile.objects.get(slug="copy"))
    for step, _loop in english.walk():
        assert not editor.press(f"open:{step.id}").unsaved
    assert "Schleife" in editor.text
    assert editor.saved() == english


def test_a_first_profile_takes_all_collections_and_a_questionnaire_asks_for_its_file(as_admin, admin):
    assert not as_admin.submit("admin:agents_profile_add", query="template=questionnaire", slug="first")
    make_collection(admin, {"a.txt": "Text."})
    assert not as_admin.submit("admin:agents_profile_add", query="template=per-folder-answers", slug="later")
    assert dict(Profile.objects.values_list("slug", "all_collections")) == {"first": True, "later": False}
    assert "works on the files of your message" in as_admin.get("/?profile=first").text


def test_a_german_admin_gets_a_templates_prompts_and_the_tools_in_german(as_admin):
    as_admin.cookies["django_language"] = "de"
    assert not as_admin.submit("admin:agents_profile_add", query="template=questionnaire", slug="q")
    assert Profile.objects.get(slug="q").settings["definition"]["steps"][0]["prompt"].startswith("Liste jede")
    page = as_admin.get(reverse("admin:agents_profile_add") + "?template=data-analyst").text
    assert "Du bist Datenanalyst" in page
    assert not [tool.name for tool in offered_tools() if tool.description[:25] in page]
    assert "Listet die Sammlungen" in page


def test_only_the_modes_of_the_chosen_model_are_offered_and_no_deep_analysis_in_a_loop(editor, models):
    editor.add("ai", prompt="a")
    assert editor.options("mode") == ["Fast"]
    assert "Large (Platform, EU, Frankfurt)" in editor.options("endpoint")
    assert editor.enter(endpoint=models[0]).options("mode") == ["Fast", "Thorough", "Deep analysis"]
    assert editor.saved(mode="deep").steps[0].mode == "deep"
    assert "has no mode “Deep analysis”, so the step runs Fast" in editor.enter(endpoint=models[1]).text
    editor.add("loop").add("ai", "loop_1", endpoint=models[0])
    assert editor.options("mode") == ["Fast", "Thorough"]
    assert "30 items at parallelism 3 are 10 passes: about 10 min." in editor.enter(mode="thorough").text


def test_a_value_above_a_ceiling_is_kept_in_the_form_but_not_saved(looping, tenant):
    assert "ceiling: 10." in looping.text
    assert "ceiling: 500." in looping.text
    looping.press("save", parallelism="11", max_items="501")
    assert "“Parallelism” can be at most 10 " in looping.text
    assert "“Maximum number of items” can be at most 500 " in looping.text
    assert (looping.value("parallelism"), looping.stored().steps) == ("11", [])
    Tenant.objects.filter(pk=tenant.pk).update(max_loop_parallelism=11)
    assert looping.saved(max_items="500").steps[0].parallelism == 11


def test_result_per_item_has_its_own_order_and_a_removed_step_stays_as_missing(looping):
    assert "hides the result of “Menu”" in looping.text
    looping.press("add:loop_1:result:ai_1").press("add:loop_1:result:ai_2").press("up:steps.0.result.1")
    assert "hides the result" not in looping.text
    loop = looping.saved().steps[0]
    assert (loop.result, [step.id for step in loop.steps]) == (["ai_2", "ai_1"], ["ai_1", "ai_2"])
    assert "missing: this step was removed" in looping.press("remove:steps.0.steps.1").text
    assert "names an inner step that is missing" in looping.press("save").text
    assert looping.stored().steps[0] == loop
    assert looping.press("remove:steps.0.result.0").saved().steps[0].result == ["ai_1"]


def test_the_inner_step_field_appears_only_for_a_loop_and_clears_when_the_link_moves(looping):
    looping.add("web").add("ai", prompt="c")
    assert not looping.has("context.0.inner")
    assert looping.enter(context__0__step="loop_1").options("context.0.inner") == [
        "Whole loop output",
        "Menu",
        "Hours",
    ]
    assert looping.saved(context__0__inner="ai_2").steps[2].context == [d.Link(step="loop_1", inner="ai_2")]
    assert looping.saved(context__0__step="web_1").steps[2].context == [d.Link(step="web_1")]


def test_a_loop_over_search_results_offers_their_path_and_fields(editor):
    editor.add("web").add("loop")
    assert editor.options("path") == ["The only list: results", "results"]
    assert editor.options("label_field") == ["The whole entry", "title", "url", "text"]


def test_a_loop_takes_five_inner_steps_of_four_kinds(looping):
    kinds = [button.split(":")[3] for button in looping.buttons if button.startswith("add:loop_1:steps:")]
    assert kinds == ["ai", "search", "web", "calculation"]
    looping.add("web", "loop_1").add("web", "loop_1").add("web", "loop_1")
    assert "add:loop_1:steps:web" not in looping.buttons
    assert "at most 5 steps" in looping.text


def test_a_folder_loop_takes_its_root_depth_names_and_the_current_folder(editor, admin):
    root = folder_at(make_collection(admin, {"sites/a/b.md": "x"}), "sites").pk
    editor.add("ai", prompt="Which?").add("loop", root=root, depth="", skip_empty=False, names_step="ai_1")
    loop = editor.add("search", "loop_1", binding__subfolders="on").saved().steps[1]
    assert (loop.root, loop.depth, loop.skip_empty, loop.names_step) == (root, None, False, "ai_1")
    assert loop.steps[0].binding == d.Binding(current_folder=True, subfolders=True)


def test_an_admin_sees_only_the_names_of_readable_folders_and_keeps_the_others(
    editor, admin, member, monkeypatch
):
    collection = make_collection(member, {"open/a.md": "a", "other/c.md": "c", "merger/b.md": "b"})
    secret = folder_at(collection, "merger")
    grant(actor=member, target=collection, holder=admin, role=Role.READER)
    editor.add("search", binding__profile=False).saved(binding__folders=[secret.pk])
    restrict(actor=member, target=secret)
    assert "merger" not in editor.enter().text
    assert "A folder that you may not read" in editor.text
    monkeypatch.setattr(choices, "MOST_FOLDERS", 1)
    assert "/ other" not in editor.enter().text
    assert "/ other" in editor.enter(find="OTH").text
    assert editor.saved(limit="2").steps[0].binding.folders == [secret.pk]


def test_nothing_typed_is_lost_on_a_reorder_an_error_or_an_undone_removal(editor):
    editor.add("web", query="first").add("web").press("up:steps.1", query="</textarea><b>second")
    editor.press("save", limit="many", name="n" * 501, query="third")
    assert [editor.value(name) for name in ("limit", "name", "query")] == ["many", "n" * 501, "third"]
    assert "Enter a whole number." in editor.text
    assert "This has 501 characters, and can have at most 500." in editor.text
    editor.press("remove:steps.0", limit="2", name="Top").press("restore")
    assert [(step.title, step.query) for step in editor.saved().steps] == [
        ("Top", "third"),
        ("Web search", "first"),
    ]


def test_a_step_moved_before_its_link_keeps_the_link_and_cannot_be_saved(editor):
    editor.add("web").add("ai", prompt="a").press("up:steps.1").press("save")
    assert "does not come before this one" in editor.text
    assert editor.press("down:steps.0").saved().steps[1].context == [d.Link(step="web_1")]


def test_a_second_admin_does_not_overwrite_the_first_unawares(editor, as_admin, profile):
    second = Editor(as_admin, profile).add("web", query="mine")
    editor.add("web", query="theirs").saved()
    assert "Somebody else has changed these steps" in second.press("save").text
    assert (second.value("query"), second.stored().steps[0].query) == ("mine", "theirs")
    replace = next(button for button in second.buttons if button.startswith("save:"))
    assert second.press(replace).stored().steps[0].query == "mine"
    assert editor.press("save", query="again").stored().steps[0].query == "mine"


def test_trying_without_a_model_says_so_and_starts_nothing(editor):
    editor.add("ai", prompt="a").press("try", trial_text="Go")
    assert "model" in editor.form.xpath("string(//dialog//*[@class='notice bad'])")
    assert not Thread.objects.exists()


def test_trying_runs_the_draft_with_its_files_and_saves_nothing(editor, model_server):
    editor.add("search", query="Draft").add("loop").add("ai", "loop_1", prompt="a").press("open:loop_1")
    editor.press("try", path="results", trial_text="Go", file=SimpleUploadedFile("q.md", b"Why?"))
    message = Message.objects.get()
    assert definition_of(message.run).steps[0].query == "Draft"
    assert Document.objects.get(pk__in=message.attached).path == "q.md"
    assert (editor.stored().steps, editor.unsaved) == ([], True)


def test_a_definition_is_read_and_written_by_rest(as_admin, profile):
    path = "admin/profiles/flow/workflow/"
    revision = as_admin.api("get", path)["revision"]
    step = {"id": "find", "kind": "web", "query": "canteens"}

    def put(status, **changes):
        return as_admin.api("put", path, status, revision=revision, definition={"steps": [step | changes]})

    assert "from 1 to 20" in put(400, limit=21)["detail"]
    assert "colour" in put(400, colour="red")["detail"]
    assert put(200) == as_admin.api("get", path)
    assert "Somebody else" in put(409, query="other")["detail"]
    assert as_admin.api("get", path)["definition"]["steps"][0]["query"] == "canteens"


def test_a_button_that_names_no_place_is_refused(editor):
    editor.add("web", query="first")
    sent = dict(editor.form.form_values()) | {"removed": "[" * 100_000}
    for button in (f"up:steps.{2**63}", f"remove:steps.{2**63}", "restore"):
        assert "does not fit the steps" in editor.visitor.post(editor.url, sent | {"do": button}).text
