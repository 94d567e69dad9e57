"""The form of each kind of step. It holds only the controls that matter with the present choices."""

from collections.abc import Callable, Sequence
from typing import Any

from django.utils.translation import gettext as _

from providers.modes import FAST, MODES
from tenants.models import Group as MemberGroup
from workflows import definition as d
from workflows.editor.choices import EditorChoices, entry_fields
from workflows.editor.controls import Control, ControlGroup, ControlRow, FormNote, Option, Part
from workflows.editor.estimates import expected_time
from workflows.editor.panel import Panel, options_of
from workflows.validation import MOST_HITS, example_of, gives_data, most_items, most_parallel

MOST_FIELDS, MOST_TABLES, OFFERED_LEVELS = 30, 10, 10


def form_of(draft: d.Definition, step: d.Step | None, offers: EditorChoices) -> list[Part]:
    if step is None:
        help = _("For every AI step and revision that chooses none of its own.")
        label = _("The assistant's controller")
        return [Control("controller", "select", label, draft.controller, help, options_of(d.CONTROLLERS))]
    panel = Panel(draft, step, offers)
    name = panel.control("name", "line", _("Name"), placeholder=str(d.TITLES[step.kind]))
    # A template's name is shown in the admin's language.
    name.value = step.title if step.name else ""
    return [name, *_FORMS[step.kind](panel, step)]


def _ai(panel: Panel, step: d.AiStep) -> list[Part]:
    given: list[Part] = [
        panel.control("request", "check", _("The user's message")),
        panel.control("files", "check", _("The whole text of the attached files")),
    ]
    lookup: list[Part] = []
    if step.query or (step.binding.binds and (step.controller or panel.draft.controller) == "single"):
        help = _("Used if the bound knowledge is too long to be read whole. Empty: the item, or the message.")
        lookup.append(panel.with_placeholders("query", "line", _("Search query"), help))
    forms = [Option("text", _("Text")), Option("structured", _("Structured: a list of fields"))]
    output: list[Part] = [panel.choice("output", _("Form of the output"), forms)]
    if step.output == "structured":
        output.append(_fields(panel, "fields", step.fields, _("Fields")))
    return [
        panel.with_placeholders("prompt", "text", _("Prompt")),
        ControlGroup(_("Given to the model"), given),
        panel.links("context", _("Context from earlier steps"), _("The model gets their output as well.")),
        panel.binding(step.binding, *lookup),
        ControlGroup(_("Model and mode"), _model(panel, step)),
        ControlGroup(_("Output"), output),
    ]


def _model(panel: Panel, step: d.AiStep) -> list[Part]:
    modes = panel.offers.modes(step, in_loop=bool(panel.around))
    help = _("Further modes are entered on the model's form.")
    if step.mode not in modes:
        help = _("This model has no mode “%(name)s”, so the step runs Fast.") % {"name": MODES[step.mode]}
    elif panel.around:
        help = _("The mode applies to each item. Deep analysis is not offered inside a loop.")
    mode = step.mode if step.mode in modes else FAST
    return [
        panel.model("endpoint"),
        Control("mode", "select", _("Mode"), mode, help, [Option(one, MODES[one]) for one in modes]),
        panel.controller("controller"),
        *_time(panel, panel.around),
    ]


def _time(panel: Panel, loop: d.LoopStep | None) -> list[Part]:
    text = expected_time(panel.draft, loop, panel.offers) if loop else ""
    return [FormNote(text, heading=_("Expected total time"))] if text else []


def _fields(
    panel: Panel, path: str, fields: Sequence[d.OutputField | d.RecordField], label: str
) -> ControlGroup:
    types = {
        "text": _("Text"),
        "number": _("Number"),
        "boolean": _("Yes or no"),
        "date": _("Date"),
        "texts": _("List of texts"),
        **({"records": _("List of records")} if path == "fields" else {}),
    }
    rows = []
    for at, one in enumerate(fields):
        parts: list[Part] = [
            panel.control(f"{path}.{at}.name", "line", _("Field name")),
            panel.choice(f"{path}.{at}.type", _("Type"), options_of(types)),
            panel.control(f"{path}.{at}.description", "line", _("What belongs in it")),
        ]
        if isinstance(one, d.OutputField) and one.type == "records":
            parts.append(_fields(panel, f"{path}.{at}.fields", one.fields, _("Fields of each record")))
        rows.append(ControlRow(one.name or _("Field %(number)s") % {"number": at + 1}, parts))
    add = Option("", _("Add a field") if path == "fields" else _("Add a field to the record"))
    return ControlGroup(label, path=path, rows=rows, adds=[add] if len(rows) < MOST_FIELDS else [])


def _limit(panel: Panel) -> Control:
    help = _("At most %(value)s.") % {"value": MOST_HITS[panel.step.kind]}
    return panel.control("limit", "number", _("Number of results"), help)


def _search(panel: Panel, step: d.SearchStep) -> list[Part]:
    modes = {"hybrid": _("By words and meaning"), "keyword": _("By words"), "similarity": _("By meaning")}
    help = _("“By words and meaning” is agentic if that is the tenant's search strategy.")
    return [
        panel.with_placeholders("query", "line", _("Search query")),
        panel.choice("mode", _("How to search"), options_of(modes), help),
        _limit(panel),
        panel.binding(step.binding),
    ]


def _web(panel: Panel, step: d.WebStep) -> list[Part]:
    help = _("The query goes to public search engines, with all that its placeholders put into it.")
    return [panel.with_placeholders("query", "line", _("Search query"), help), _limit(panel)]


def _calculation(panel: Panel, step: d.CalculationStep) -> list[Part]:
    rows = []
    for at, table in enumerate(step.tables):
        parts: list[Part] = [
            panel.control(f"tables.{at}.name", "line", _("Table name")),
            panel.earlier_step(f"tables.{at}.step", _("Step")),
            panel.list_path(f"tables.{at}.path", table.step),
        ]
        rows.append(ControlRow(table.name or _("Table name"), parts))
    lists = [earlier.id for earlier in panel.earlier if gives_data(earlier)]
    adds = [Option(lists[-1], _("Use a list as a table"))] if lists and len(rows) < MOST_TABLES else []
    names = [Option("request", "request (text)"), *([Option("item", "item")] if panel.around else [])]
    for table in step.tables:
        columns = ", ".join(entry_fields(panel.draft.step(table.step), table.path) or ())
        names.append(Option(table.name, f"{table.name} ({columns})" if columns else table.name))
    usual = Option(None, _("No collection") if step.tables else _("The profile's datasets"))
    collections = [usual, *panel.offers.collections([step.collection])]
    help = _("One SELECT. The table “request” holds the message and, inside a loop, “item” the item.")
    no_lists = "" if lists else _("No earlier step gives a list.")
    return [
        panel.control("sql", "code", "SQL", help, inserts=names),
        panel.choice("collection", _("Tables of the collection"), collections, gone=_("No longer exists")),
        ControlGroup(_("Lists from earlier steps"), path="tables", help=no_lists, rows=rows, adds=adds),
    ]


def _loop(panel: Panel, step: d.LoopStep) -> list[Part]:
    sources = {"list": _("A list in an earlier step's output"), "folders": _("The folders below a folder")}
    ceiling = _("This tenant's ceiling: %(value)s.")
    stops = _("With more items, the step stops before any runs.")
    limits: list[Part] = [
        panel.control("parallelism", "number", _("Parallelism"), ceiling % {"value": most_parallel()}),
        panel.control(
            "max_items",
            "number",
            _("Maximum number of items"),
            f"{ceiling % {'value': most_items()}} {stops}",
        ),
    ]
    items = _from_list(panel, step) if step.source == "list" else _from_folders(panel, step)
    return [
        ControlGroup(_("Items"), [panel.choice("source", _("The items are"), options_of(sources)), *items]),
        ControlGroup(_("Limits"), [*limits, *_time(panel, step)]),
        _result(step),
    ]


def _from_list(panel: Panel, step: d.LoopStep) -> list[Part]:
    parts: list[Part] = [panel.earlier_step("list_step", _("Step with the list"), empty=_("Choose a step"))]
    if step.list_step is None:
        return parts
    label, whole = _("Field that labels an item"), _("The whole entry")
    fields = entry_fields(panel.draft.step(step.list_step), step.path)
    return [
        *parts,
        panel.list_path("path", step.list_step),
        panel.control("label_field", "line", label, placeholder=whole)
        if fields is None
        else panel.choice("label_field", label, [Option("", whole), *(Option(n, n) for n in fields)]),
    ]


def _from_folders(panel: Panel, step: d.LoopStep) -> list[Part]:
    roots = [
        Option(None, _("The top of the profile's collections")),
        *panel.offers.folders([step.root], tops=True),
    ]
    levels = [Option(n, _("%(count)s levels") % {"count": n}) for n in range(2, OFFERED_LEVELS + 1)]
    names = _(
        "Its output names them, separated by commas, in any letter case. “all” or “alle” runs every one."
    )
    parts = [
        *panel.knowledge_note(),
        *panel.folder_finder(),
        panel.choice("root", _("Folder"), roots, _("It is not itself an item."), gone=_("No longer exists")),
        panel.choice(
            "depth", _("Depth"), [Option(1, _("Direct children")), *levels, Option(None, _("All levels"))]
        ),
        panel.control("skip_empty", "check", _("Skip folders with no document directly in them")),
        panel.earlier_step(
            "names_step", _("Only the folders named by"), empty=_("No step: run every folder"), help=names
        ),
    ]
    source, label = panel.draft.step(step.names_step), _("Field with the names")
    if source and isinstance(example := example_of(source), dict):
        options = [Option("", _("The whole output")), *(Option(name, name) for name in example if name)]
        parts.append(panel.choice("names_path", label, options))
    elif source and (gives_data(source) or step.names_path):
        parts.append(panel.control("names_path", "line", label, placeholder=_("The whole output")))
    return parts


def _result(step: d.LoopStep) -> ControlGroup:
    titles = {inner.id: inner.title for inner in step.steps}
    rows = [ControlRow(titles.get(picked, picked), missing=picked not in titles) for picked in step.result]
    adds = [Option(pk, title) for pk, title in titles.items() if pk not in step.result]
    help = _(
        "These results make up an item's text: in this order, word for word, with a blank line between. "
        "With nothing picked, only the last step that ran counts."
    )
    return ControlGroup(_("Result per item"), path="result", help=help, rows=rows, adds=adds)


def _review(panel: Panel, step: d.ReviewStep) -> list[Part]:
    groups = [Option(group.pk, group.name) for group in MemberGroup.objects.order_by("name")]
    reviewers = [Option(None, _("Whoever started the run")), *groups]
    shared = _("The run's attachments are shared with them.")
    rights: list[Part] = [
        panel.choice("group", _("Reviewers"), reviewers, shared, gone=_("No longer exists")),
        panel.control(
            "may_edit", "check", _("They may edit an answer"), _("Otherwise they can only confirm.")
        ),
        panel.control("may_revise", "check", _("They may have a model revise an answer by an instruction")),
    ]
    parts: list[Part] = [
        ControlGroup(_("What is reviewed"), panel.link("answers", empty=_("The step before")), "answers"),
        ControlGroup(_("Who reviews"), rights),
    ]
    if step.may_revise:
        model = panel.model("revision_endpoint")
        parts.append(ControlGroup(_("Revision by a model"), [model, panel.controller("revision_controller")]))
    return parts


def _report(panel: Panel, step: d.ReportStep) -> list[Part]:
    return [
        panel.with_placeholders("heading", "line", _("Heading")),
        panel.with_placeholders("introduction", "text", _("Introduction")),
        panel.links(
            "parts", _("Parts of the document"), _("In this order. With none linked: the step before.")
        ),
        panel.with_placeholders("closing", "text", _("Closing text")),
        panel.control("list_sources", "check", _("List the sources at the end")),
    ]


_FORMS: dict[str, Callable[[Panel, Any], list[Part]]] = {
    "ai": _ai,
    "search": _search,
    "web": _web,
    "calculation": _calculation,
    "loop": _loop,
    "review": _review,
    "report": _report,
}
