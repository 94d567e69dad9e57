"""How long a loop will take, roughly."""

from math import ceil

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from providers.modes import FAST, preset_for
from tenants.ceilings import ceiling
from workflows import definition as d
from workflows.editor.choices import EditorChoices
from workflows.steps.knowledge_search import searches_agentically

# Assumptions, which the editor states beside the result.
SECONDS_OF_CALL = {"fast": 10, "thorough": 60}
SECONDS_WITHOUT_MODEL = 2
CALLS_OF_TOOL_LOOP = 3
EXAMPLE_ITEMS = 30


def expected_time(draft: d.Definition, loop: d.LoopStep, offers: EditorChoices) -> str:
    if not loop.steps or min(loop.parallelism, loop.max_items) < 1:
        return ""
    seconds = sum(_seconds(draft, step, offers) for step in loop.steps)
    at_once = loop.parallelism
    if any(step.kind == "ai" or _is_agentic(step) for step in loop.steps):
        at_once = min(at_once, ceiling("max_concurrent_calls") or at_once)
    sentences = []
    for items in sorted({min(EXAMPLE_ITEMS, loop.max_items), loop.max_items}):
        passes = ceil(items / at_once)
        message = ngettext(
            "%(items)s items at parallelism %(parallelism)s are %(passes)s pass: about %(time)s.",
            "%(items)s items at parallelism %(parallelism)s are %(passes)s passes: about %(time)s.",
            passes,
        )
        values = {"items": items, "parallelism": at_once, "passes": passes}
        sentences.append(message % {**values, "time": _duration(passes * seconds)})
    if at_once < loop.parallelism:
        sentences.append(_("This tenant can make %(limit)s model calls at once.") % {"limit": at_once})
    assumed = _(
        "Assumed: %(time)s per item, with %(fast)s s for a Fast and %(thorough)s s for a Thorough call."
    )
    sentences.append(assumed % {"time": _duration(seconds), **SECONDS_OF_CALL})
    return "\n".join(sentences)


def _is_agentic(step: d.Step) -> bool:
    return isinstance(step, d.SearchStep) and searches_agentically(step)


def _seconds(draft: d.Definition, step: d.Step, offers: EditorChoices) -> float:
    if _is_agentic(step):
        return SECONDS_OF_CALL[FAST] * CALLS_OF_TOOL_LOOP
    if not isinstance(step, d.AiStep):
        return SECONDS_WITHOUT_MODEL
    mode = step.mode if step.mode in offers.modes(step, in_loop=True) else FAST
    usual = SECONDS_OF_CALL[mode]
    has_tools = (step.controller or draft.controller) == "tools" and step.binding.binds
    one_call = min(usual, preset_for(offers.model_of(step), mode).timeout or usual)
    return one_call * (CALLS_OF_TOOL_LOOP if has_tools else 1)


def _duration(seconds: float) -> str:
    if seconds < 120:
        return f"{ceil(seconds)} s"
    hours, minutes = divmod(round(seconds / 60), 60)
    return f"{hours} h {minutes} min" if hours else f"{minutes} min"
