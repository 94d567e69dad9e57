"""How a tool is declared, and how a model's call to one is carried out."""

import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from pydantic import BaseModel, ValidationError

from agents.run_data import Narrowing
from jobs.models import Run
from jobs.work import Work
from knowledge.scope import Scope
from knowledge.seen_documents import RefusalWithQuotes
from providers.types import ToolCall, ToolSpec
from tenants.errors import Refusal
from tenants.storable import without_nul


@dataclass
class ToolContext:
    """The scope comes from the run, never from the model. `state` lasts as long as the loop."""

    scope: Scope
    run: Run | None = None
    state: dict[str, Any] = field(default_factory=dict)
    work: Work | None = None
    # How the loop has narrowed the run's scope. A child run takes this along, as its own `narrowing`.
    narrowing: Narrowing = field(default_factory=Narrowing)


@dataclass
class ToolResult:
    text: str
    # Every document whose name or text the result holds.
    documents: Iterable[int] = ()
    # Goes into the `tool_call` event: ids, counts and the model's own arguments, never a document's words.
    event: dict[str, Any] = field(default_factory=dict)
    # Ends the loop; what was decided is in the context's state.
    final: bool = False
    failed: bool = False
    # The result as structured content, for MCP and for what code renders.
    data: dict[str, Any] | None = None
    # Starts a child run below the locked run. The loop waits for it, and then asks `Tool.collect`.
    child: Callable[[Run], Run] | None = None

    @classmethod
    def of(
        cls, data: dict[str, Any], *, documents: Iterable[int] = (), event: dict[str, Any] | None = None
    ) -> "ToolResult":
        """Structured content, and the same as text."""
        text = json.dumps(data, ensure_ascii=False, default=str)
        return cls(text, list(documents), event or {}, data=data)


@dataclass(frozen=True)
class Tool:
    name: str
    # The model gets it in English. Mark an offered tool's for translation: the profile form shows it.
    description: str
    input: type[BaseModel]
    call: Callable[[ToolContext, Any], ToolResult]
    # The line that a person sees for a call, from `ToolResult.event` and the name of its document, if any.
    describe: Callable[[dict[str, Any], str], str]
    # Our own agents call such a tool only with the user's consent.
    writes: bool = False
    # A profile can switch it on, and MCP lists it. Other tools belong to one agent.
    offered: bool = False
    # Whether the current tenant has it now.
    available: Callable[[], bool] = lambda: True
    # False if it changes the context's state: such calls are made one by one, after the round's others.
    parallel: bool = True
    # For a tool that starts a child run: the call's result, once that run has ended.
    collect: Callable[[ToolContext, Run], ToolResult] | None = None
    # Returns call arguments if the request only controls this tool's last result, as "continue" does.
    steered: Callable[[Run, Scope], dict[str, Any] | None] | None = None

    @property
    def spec(self) -> ToolSpec:
        return ToolSpec(self.name, self.description, flat_schema(self.input))


library: dict[str, Tool] = {}


def declare(tool: Tool) -> Tool:
    library[tool.name] = tool
    return tool


def offered_tools() -> list[Tool]:
    """What the current tenant's profiles can choose from."""
    return [tool for tool in library.values() if tool.offered and tool.available()]


def flat_schema(model: type[BaseModel]) -> dict[str, Any]:
    """A JSON schema without `$ref` and titles, since many servers and clients resolve no references."""
    schema = model.model_json_schema()
    definitions = schema.pop("$defs", {})

    def inline(node: Any) -> Any:
        if isinstance(node, list):
            return [inline(item) for item in node]
        if not isinstance(node, dict):
            return node
        if "$ref" in node:
            node = {**definitions[node["$ref"].rpartition("/")[2]], **node}
        dropped = {"$ref", "title"} if isinstance(node.get("title"), str) else {"$ref"}
        return {key: inline(value) for key, value in node.items() if key not in dropped}

    flat: dict[str, Any] = inline(schema)
    return flat


def execute_call(call: ToolCall, tools: Sequence[Tool], context: ToolContext) -> ToolResult:
    """An unknown name, bad arguments and a refusal are returned to the model as errors that it can fix."""
    tool = next((tool for tool in tools if tool.name == call.name), None)
    if tool is None:
        names = ", ".join(tool.name for tool in tools)
        return ToolResult(f"Error: there is no tool {call.name!r}. The tools are: {names}.", failed=True)
    return call_tool(tool, call.arguments, context)


def checked_arguments(tool: Tool, arguments: str | dict[str, Any]) -> BaseModel:
    text = arguments if isinstance(arguments, str) else json.dumps(arguments)
    try:
        return tool.input.model_validate_json(without_nul(text) or "{}")
    except ValidationError as error:
        faults = (f"{'.'.join(map(str, fault['loc'])) or 'JSON'}: {fault['msg']}" for fault in error.errors())
        raise Refusal(f"wrong arguments. {'; '.join(faults)}") from None


def call_tool(tool: Tool, arguments: str | dict[str, Any], context: ToolContext) -> ToolResult:
    """Bad arguments and a refusal give a result that is marked as failed."""
    try:
        return tool.call(context, checked_arguments(tool, arguments))
    except Refusal as refusal:
        return refused(refusal)


def refused(reason: object) -> ToolResult:
    documents = reason.documents if isinstance(reason, RefusalWithQuotes) else []
    return ToolResult(f"Error: {reason}", documents=documents, failed=True)
