"""Builds workflows, and runs them as a member would."""

import itertools
import re

from agents.profiles import add_profile
from agents.threads import start_thread
from tests.support.asking import Chat
from workflows import definition as d
from workflows.presentation import as_markdown, render_result
from workflows.run_status import step_lines

_numbers = itertools.count(1)
CANTEENS = {
    "North/menu.md": "On Friday there is pike perch.",
    "South/menu.md": "On Friday there is lentil stew.",
}


def workflow_profile(*steps, collections=(), controller="single", template="", **settings):
    """With these steps or a template's, over these collections or over all."""
    if steps:
        settings["definition"] = d.Definition(steps=list(steps), controller=controller).model_dump(
            mode="json"
        )
    choice = {"collections": collections} if collections else {"all_collections": True}
    slug = f"workflow-{next(_numbers)}"
    return add_profile(
        actor=None, slug=slug, blueprint="workflow", template=template, settings=settings, **choice
    )


def workflow_chat(member, *steps, **options):
    """A new thread with a new `workflow_profile`."""
    return Chat(start_thread(member=member, profile=workflow_profile(*steps, **options)))


def ai(step_id, prompt="Answer.", **options):
    return d.AiStep(id=step_id, name=step_id.title(), prompt=prompt, **options)


def listing(step_id="list", **options):
    """An AI step whose reply is `{"entries": [text, …]}`."""
    fields = [d.OutputField(name="entries", type="texts")]
    return ai(step_id, "List them.", output="structured", fields=fields, **options)


def list_loop(*inner, **options):
    """Over the entries of `listing()`."""
    return d.LoopStep(id="loop", list_step="list", steps=list(inner or [ai("answer")]), **options)


def folder_loop(*inner, **options):
    inner = inner or [ai("answer", binding=d.Binding(current_folder=True))]
    return d.LoopStep(id="loop", source="folders", steps=list(inner), **options)


def item_in(request):
    """The label of the item that a request to the model is about, or None."""
    found = re.search(r"The current item.*:\n(.*)", request.text)
    return found and found[1]


def quoting(request):
    """A model that repeats the first passage that it was given, and cites it."""
    found = re.search(r"\[(\d+)\](?: .*, page \d+|\n\n```text)\n(.*)", request.messages[-1]["content"])
    return f"{found[2]} [{found[1]}]" if found else "Nothing."


def lines_of(answered):
    return {line.step.id: line for line in step_lines(answered.run, answered.scope)}


def items_in(answered, loop="loop"):
    return {line.label: line for line in lines_of(answered)[loop].items}


def html_of(answered):
    answered.message.refresh_from_db()
    return render_result(answered.message, answered.scope)


def appendix_of(answered):
    answered.message.refresh_from_db()
    return as_markdown(answered.message, answered.scope)
