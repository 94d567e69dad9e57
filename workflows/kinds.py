"""The registry of the kinds of step: how each is started, waits and is shown."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from agents.blueprints import Appendix, Waiting
from jobs.models import Run
from knowledge.scope import Scope
from workflows.models import Result
from workflows.outputs import Output


@dataclass(frozen=True)
class StepKind:
    """Each hook gets the run, the step's definition and its row. Those that write get the run locked."""

    name: str
    # Adds jobs, or calls one of `workflows.engine.finish`, `fail` and `wait`. A `Refusal` fails the step.
    start: Callable[[Run, Any, Result], None]
    # Called when the run starts, before its first step.
    prepare: Callable[[Run, Any, Result], None] | None = None
    # Why the step could not run in the current tenant, or "". Asked before a run starts.
    lacks: Callable[[Any], str] | None = None
    # For a kind whose output is not stored in its row. It gets the link's inner step, if any.
    output: Callable[[Run, Any, Result, str | None], Output] | None = None
    # HTML below the step's line in the run view, in any state, as the scope's member may see it now.
    # Without it, a finished step's output can be unfolded.
    render: Callable[[Run, Any, Result, Scope], str] | None = None
    # What a finished step adds below the answer in the OpenAI-compatible API, such as links to downloads.
    as_markdown: Callable[[Run, Any, Result, Scope], Appendix] | None = None
    # Asked while the step waits for a person.
    waiting: Callable[[Run, Any, Result, Scope], Waiting | None] | None = None
    # Called for a waiting step after a failed item before it was retried, so that it takes up the change.
    refresh: Callable[[Run, Any, Result], None] | None = None
    # False if it must never run twice. Once it is done, no item before it can be retried.
    repeatable: bool = True
    # Called with the row of one of its inner steps when that is done or has failed.
    inner_ended: Callable[[Run, Any, Result], None] | None = None
    # Called with the aside's row when it is done or has failed. See `workflows.engine.start_aside`.
    aside_ended: Callable[[Run, Any, Result], None] | None = None


step_kinds: dict[str, StepKind] = {}


def register(kind: StepKind) -> StepKind:
    step_kinds[kind.name] = kind
    return kind
