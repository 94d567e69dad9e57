"""The AI step. Its material is never cut: what does not fit the model is read in parts, or refused."""

from dataclasses import replace
from typing import Any

from django.utils.translation import gettext as _

from agents.context_window import room_for, size_of
from jobs.models import Queue
from jobs.work import RetryLater
from knowledge.scope import Scope
from providers.choice import choose, has_model, model_errors_as_job_errors, model_for
from providers.modes import Preset, preset_for
from providers.structured import schema_prompt
from providers.types import CutOff, Model, PromptTooLong, Task, Unavailable
from tenants.errors import Refusal
from workflows.definition import AiStep
from workflows.kinds import StepKind, register
from workflows.outputs import Output
from workflows.settings import definition_of
from workflows.steps import research
from workflows.steps.context import StepContext, bound_scope, for_reader, step_job
from workflows.steps.material import Material, Piece, add_knowledge, gather, prompt
from workflows.steps.passages import with_basis
from workflows.steps.structure import LISTS, as_markdown, schema_of

USAGE_STEP = "workflow.ai"
# Material that would fill the model's context more often than this is not read in parts.
MOST_WINDOWS = 100


def _ask(task: StepContext) -> Output | None:
    with model_errors_as_job_errors():
        model, preset = _model(task)
        try:
            output = _output(task, model, preset)
        except Unavailable as error:
            # The mode's timeout is a limit that someone chose, and another try would only meet it again.
            if error.code == "timeout" and preset.timeout:
                raise Refusal(str(error)) from None
            raise
    return output and with_basis(task.run, output, task.documents - task.lost_before)


def _model(task: StepContext) -> tuple[Model, Preset]:
    if (choice := choose(Task.MAIN, task.step.endpoint)) is None:
        raise Refusal(_no_model())
    preset = preset_for(choice.endpoint, task.step.mode)
    options: dict[str, Any] = {"reasoning_effort": preset.reasoning_effort, "timeout": preset.timeout}
    model = model_for(Task.MAIN, work=task.work, choice=choice, **options)
    assert model is not None
    return model, preset


def _output(task: StepContext, model: Model, preset: Preset) -> Output | None:
    step, material = task.step, gather(task)
    room = room_for(model.real_context_tokens, preset.max_tokens)
    room -= len(schema_prompt(schema_of(step))) if step.output == "structured" else 0
    found = Output()
    # Removed, since nothing would erase them when their documents are deleted.
    if (findings := task.result.details.pop(research.FINDINGS, None)) is not None:
        found = task.taken(Output.load(findings))
        material.add("Your research", found.text)
        material.notices += found.notices
    elif step.binding.binds:
        scope = bound_scope(task.scope, step.binding, task.folder_id)
        scope = for_reader(scope, task.reader)
        if nothing := _why_nothing_to_read(scope):
            material.notices.append(nothing)
            if not material.pieces and step.output == "text":
                return Output(nothing, documents=sorted(task.documents))
        elif (step.controller or definition_of(task.run).controller) == "tools":
            # The tools' descriptions and their results need room too.
            _require_fit(material, room * 2 // 3)
            research.begin(task, material, scope, preset)
            return None
        else:
            add_knowledge(task, material, scope, room=room - size_of(material.messages()) - 200)
    output = Output(documents=sorted(task.documents), notices=material.notices)
    if step.output == "structured":
        data = _structured(step, material, model, preset, room)
        return replace(output, text=as_markdown(data), data=data, quoted=sorted(found.basis))
    _require_fit(material, room)
    reply = model.chat(material.messages(), step=USAGE_STEP, max_tokens=preset.max_tokens)
    if not reply.text.strip():
        raise RetryLater(_("The model's reply was empty or cut off."), 0)
    ending = "\n\n" + _("(The answer breaks off here, at the model's output limit.)") if reply.cut_off else ""
    return material.citable.answer(reply.text + ending, output)


def _why_nothing_to_read(scope: Scope) -> str:
    if scope.documents().filter(content__dataset=False).exists():
        return ""
    if scope.documents().exists():
        return _("There are only datasets here, which a calculation can read, but no AI step.")
    return _("There are no documents here that you can read.")


def _require_fit(material: Material, room: int, pieces: list[Piece] | None = None) -> None:
    if (size := size_of(material.messages(pieces))) > room:
        message = _(
            "This step's input has %(size)s characters, and its model takes about %(room)s. Nothing was cut. "
            "Send less, or ask an admin for a model with a larger context."
        )
        raise Refusal(message % {"size": size, "room": room})


def _structured(step: AiStep, material: Material, model: Model, preset: Preset, room: int) -> dict[str, Any]:
    """Lists can be made part by part and joined. A single value needs all of the material at once."""
    divisible = all(one.type in LISTS for one in step.fields)
    if not divisible or size_of(material.messages()) > room * MOST_WINDOWS:
        _require_fit(material, room)
    waiting, replies = [material.pieces], []
    while waiting:
        pieces = waiting.pop(0)
        messages = material.messages(pieces, prompt("part") if pieces is not material.pieces else "")
        halves = [pieces[: len(pieces) // 2], pieces[len(pieces) // 2 :]]
        if divisible and len(pieces) > 1 and size_of(messages) > room:
            waiting[:0] = halves
            continue
        _require_fit(material, room, pieces)
        try:
            reply = model.structured(messages, schema_of(step), step=USAGE_STEP, max_tokens=preset.max_tokens)
            replies.append(reply.model_dump(mode="json", by_alias=True))
        except (CutOff, PromptTooLong):
            if not divisible or len(pieces) < 2:
                raise
            waiting[:0] = halves
    if len(replies) == 1:
        return replies[0]
    notice = _("The input was too long for one call, and was read in %(count)s parts.")
    material.notices.append(notice % {"count": len(replies)})
    return {one.name: [entry for reply in replies for entry in reply[one.name]] for one in step.fields}


def _no_model() -> str:
    return _("This workflow needs a model, and none is set. An admin can set one up.")


def _lacks_model(step: AiStep) -> str:
    return "" if has_model(Task.MAIN, step.endpoint) else _no_model()


register(StepKind("ai", step_job(research.ASK, Queue.MODEL, _ask), lacks=_lacks_model))
