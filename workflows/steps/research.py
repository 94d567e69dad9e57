"""The AI step's tool loop: the document tools, limited to the bound knowledge, with citable passages."""

import json
from dataclasses import asdict, replace
from functools import cache
from typing import Any

from django.utils.translation import gettext as _

from agents.document_tools.contents import collections_in
from agents.document_tools.tools import FIND_BY_METADATA, FIND_BY_SOURCE, SEARCH_CONTENT
from agents.loop import LoopOptions, fitting_notice, loop_kind, start_loop
from agents.models import Loop
from agents.tools import Tool, ToolContext, ToolResult
from jobs.models import Run
from jobs.runs import add_job
from knowledge.scope import Scope
from knowledge.search.chunks import chunks_with_ids
from knowledge.seen_documents import record_seen
from providers.modes import Preset
from providers.types import Task
from workflows.definition import Binding
from workflows.engine import fail, finish, step_of
from workflows.models import Result
from workflows.outputs import Output, OutputSource
from workflows.settings import settings_of
from workflows.steps.context import StepContext, bound_scope, for_reader
from workflows.steps.material import Material, prompt
from workflows.steps.passages import Citable, source_of, with_basis

ASK = "workflows.ask"
# The key in a result's details for what the loop found, from which one more call fills the fields.
FINDINGS = "findings"
MOST_NAMED = 40


def begin(task: StepContext, material: Material, scope: Scope, preset: Preset) -> None:
    named = list(scope.documents().order_by("path", "pk").values_list("pk", "path")[: MOST_NAMED + 1])
    named = named if len(named) <= MOST_NAMED else []
    collections = [one for one in collections_in(scope) if one["documents"]]
    material.system += "\n\n" + prompt("tools", collections=json.dumps(collections, ensure_ascii=False))
    material.add("The names of all documents", "\n".join(path for _pk, path in named))
    documents = sorted(task.documents.union(pk for pk, _path in named))
    state = {
        "result": task.result.pk,
        "binding": task.step.binding.model_dump(),
        "folder": task.folder_id,
        "reader": task.reader,
        "sources": [asdict(source) for source in material.citable.known],
        "documents": documents,
        "lost_before": sorted(task.lost_before),
        "notices": material.notices,
    }
    settings = settings_of(task.run)
    with task.work.commit() as run:
        record_seen(run, documents)
        loop = start_loop(
            run=run,
            kind=RESEARCH,
            messages=material.messages(remark=prompt("findings") if task.step.output == "structured" else ""),
            max_decisions=settings.max_decisions,
            max_tool_calls=settings.max_tool_calls,
            state=state,
            endpoint_id=task.step.endpoint,
            options=LoopOptions(preset.reasoning_effort, preset.max_tokens, preset.timeout),
        )
        task.result.details["loop"] = loop.pk
        task.result.save(update_fields=["details"])


def _bound(context: ToolContext) -> Scope:
    scope = bound_scope(context.scope, Binding(**context.state["binding"]), context.state["folder"])
    return for_reader(scope, context.state["reader"])


def held(tool: Tool) -> Tool:
    """Wraps the tool so that it is limited to the binding in its loop's state."""

    def call(context: ToolContext, arguments: Any) -> ToolResult:
        return tool.call(replace(context, scope=_bound(context)), arguments)

    return replace(tool, call=call)


@cache
def _tools() -> list[Tool]:
    return [held(tool) for tool in (SEARCH_CONTENT, FIND_BY_SOURCE, FIND_BY_METADATA)]


def _citable(state: dict[str, Any]) -> Citable:
    return Citable({OutputSource(**source): number for number, source in enumerate(state["sources"], 1)})


def _number_passages(context: ToolContext, results: list[ToolResult]) -> None:
    state, citable = context.state, _citable(context.state)
    for result in results:
        state["documents"] = sorted({*state["documents"], *result.documents})
        if result.failed or not result.data:
            continue
        # Identical files share their chunks, so each is looked up among the documents that the call gave.
        hits = {hit.chunk_id: hit for hit in chunks_with_ids(_bound(context), result.event["chunks"])}
        found = zip(result.event["chunks"], result.event["sources"], result.data["results"], strict=True)
        passages = [
            citable.passage(
                replace(source_of(hits[chunk]), document=document), shown["source"], shown["text"]
            )
            for chunk, document, shown in found
            if chunk in hits
        ]
        rest = {key: value for key, value in result.data.items() if key != "results"}
        result.text = "".join(passages) + json.dumps({"passages": len(passages), **rest}, ensure_ascii=False)
    state["sources"] = [asdict(source) for source in citable.known]


def _read(loop: Loop) -> set[int]:
    return set(loop.state["documents"]).difference(loop.state.get("lost_before", ()))


def _ended(run: Run, loop: Loop) -> None:
    state, result = loop.state, Result.objects.get(pk=loop.state["result"])
    # The conversation holds document text, and the run may go on to wait for days.
    Loop.objects.filter(pk=loop.pk).update(messages=[], state={}, text="")
    if loop.outcome == Loop.Outcome.FAILED:
        return fail(run, result, loop.text)
    notices = [*state["notices"], *([fitting_notice()] if loop.fitted else [])]
    if loop.outcome != Loop.Outcome.ANSWERED:
        notices.append(_("The research reached the profile's limit of decisions or tool calls."))
    output = _citable(state).answer(loop.text, Output(documents=state["documents"], notices=notices))
    output = with_basis(run, output, _read(loop))
    if step_of(run, result).output == "text":
        return finish(run, result, output)
    result.details[FINDINGS] = output.stored()
    result.save(update_fields=["details"])
    return add_job(run, ASK, result=result.pk)


RESEARCH = loop_kind(
    "workflow.research",
    task=Task.MAIN,
    tools=lambda run: _tools(),
    answers_at_limit=True,
    after_round=_number_passages,
    ended=_ended,
    documents=_read,
)
