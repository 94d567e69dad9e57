"""Configuration of tool loops: the kinds that agents declare, and the options of a single loop."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from agents.models import Loop
from agents.run_data import Narrowing
from agents.scopes import narrowed
from agents.tools import Tool, ToolContext, ToolResult
from jobs.models import Run
from knowledge.scope import Scope
from providers.types import Task


@dataclass(frozen=True)
class LoopKind:
    name: str
    task: Task
    tools: Callable[[Run], Sequence[Tool]]
    # The model's text is the answer, and is streamed to the user.
    streams: bool = False
    # At a limit, the model is asked once more, without tools. The outcome still names the limit.
    answers_at_limit: bool = False
    # The request is never shortened: where it does not fit, the loop fails.
    whole_request: bool = False
    # Gets a round's results in the order of their calls. It may change them, and the context's state.
    after_round: Callable[[ToolContext, list[ToolResult]], None] | None = None
    # Called under the run's lock when this loop ends, however it ends and whatever other loops do.
    ended: Callable[[Run, Loop], None] | None = None
    # Filters the model's partial text before it is shown.
    prose: Callable[[Loop, str], str] | None = None
    # Called under the run's lock for each successful call, to store what the answer will show.
    keep: Callable[[Run, str, ToolResult], None] | None = None
    # The documents in this loop's conversation, if that is only a subset of the run's.
    documents: Callable[[Loop], set[int]] | None = None


kinds: dict[str, LoopKind] = {}


@dataclass(frozen=True)
class LoopOptions:
    # Such as "low" or "high". A server that refuses it is asked without.
    reasoning_effort: str = ""
    # For each reply, in tokens and in seconds.
    max_tokens: int | None = None
    timeout: float | None = None
    # These narrow the run's scope, by id.
    collections: list[int] | None = None
    folder: int | None = None
    subfolders: bool = True
    # The ids of documents to leave out.
    without: list[int] | None = None
    # The names of those of the kind's tools that this loop has. None for all.
    tools: list[str] | None = None

    def stored(self) -> dict[str, Any]:
        usual = asdict(LoopOptions())
        return {name: value for name, value in asdict(self).items() if value != usual[name]}

    @property
    def narrowing(self) -> Narrowing:
        """As `agents.scopes.narrowed` takes it."""
        return {
            "collections": self.collections,
            "folder": self.folder,
            "subfolders": self.subfolders,
            "without": self.without,
        }

    def narrowed(self, scope: Scope) -> Scope:
        return narrowed(scope, **self.narrowing)
