"""Takes a table's columns, with their types and descriptions, from a JSON Schema."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote

from extraction.plan import MOST_CHOICES, MOST_COLUMNS, Column, ColumnType
from parsing.values.text_search import fold

MOST_BYTES = 1_000_000
LONGEST_DESCRIPTION = 500
_MOST_LEVELS = 12
# References can multiply a small schema.
_MOST_STEPS = 10_000
# Under these keys, the APIs of model providers wrap a schema.
_ENVELOPES = ("response_format", "json_schema", "function", "schema", "parameters", "input_schema")
_KEYWORDS = ("properties", "items", "$ref", "allOf", "anyOf", "oneOf")
_TYPES = ("string", "number", "integer", "boolean", "object", "array", "null")

Node = dict[str, Any]


class SchemaError(ValueError):
    """Its text says what is wrong with the schema, for the person who wrote it."""


@dataclass(frozen=True)
class TableSchema:
    columns: list[Column]
    # Whether it describes a list of records, as against one object.
    is_list: bool


def read_schema(data: bytes) -> TableSchema:
    if len(data) > MOST_BYTES:
        raise SchemaError(f"A schema may have {MOST_BYTES:,} bytes.")
    try:
        root = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise SchemaError(f"It is not valid JSON: {error}.") from None
    while isinstance(root, dict) and not any(key in root for key in _KEYWORDS):
        root = next((root[key] for key in _ENVELOPES if key in root), None)
    if not isinstance(root, dict):
        raise SchemaError(
            "It is no JSON Schema of an object or array. One looks like this: "
            '{"properties": {"total": {"type": "number"}}}'
        )
    return _Walker(root).table()


class _Walker:
    def __init__(self, root: Node) -> None:
        self.root, self.steps = root, 0

    def table(self) -> TableSchema:
        """Each object may hold one list of objects. The innermost list gives the rows."""
        node = self._resolved(self.root, "the schema")
        is_list = "items" in node
        node = self._resolved(node["items"], "items") if is_list else node
        if not _is_object(node):
            raise SchemaError(
                "It names no columns. Describe an object, or an array of them, by “properties”."
            )
        found: list[tuple[str, Column]] = []
        name = ""
        for _ in range(_MOST_LEVELS):
            leaves = dict(self._leaves(node, ()))
            lists = {key: items for key, leaf in leaves.items() if (items := self._listed(leaf, key))}
            if len(lists) > 1:
                names = ", ".join(f"“{key}”" for key in lists)
                raise SchemaError(
                    f"A table has one kind of row, but there are several lists: {names}. Keep one."
                )
            shared = bool(lists) and not is_list
            found += [(name, self._column(key, leaves[key], shared)) for key in leaves if key not in lists]
            if not lists:
                return TableSchema(_distinct(found), is_list)
            (name, node), is_list = lists.popitem(), True
        raise SchemaError(_too_deep(name))

    def _leaves(self, node: Node, path: tuple[str, ...]) -> Iterator[tuple[str, Node]]:
        for key, given in node["properties"].items():
            name = ".".join((*path, key.strip()))
            if not key.strip() or not name.isprintable() or len(name) > LONGEST_DESCRIPTION:
                raise SchemaError(f"{name[:60]!r} cannot be the name of a column.")
            child = self._resolved(given, name)
            if not _is_object(child):
                yield name, child
            elif len(path) < _MOST_LEVELS:
                yield from self._leaves(child, (*path, key.strip()))
            else:
                raise SchemaError(_too_deep(path[0]))

    def _listed(self, node: Node, name: str) -> Node | None:
        items = self._resolved(node.get("items", {}), name)
        return items if _is_object(items) else None

    def _column(self, name: str, node: Node, per_document: bool) -> Column:
        kinds = set(node["type"])
        if kinds == {"object"}:
            raise SchemaError(f"“{name}” is an object without “properties”. Name them, or make it a string.")
        is_several = kinds == {"array"}
        allowed = (self._resolved(node.get("items", {}), name) if is_several else node)["enum"]
        title, description = (str(node.get(key) or "").strip() for key in ("title", "description"))
        # Generators repeat the name as the title.
        sentences = [title] if _letters(title) not in _letters(name) else []
        sentences += [description, "All values that apply" * is_several]
        words = (" ".join(str(value).replace("\x00", "").split()) for value in allowed)
        choices = list(dict.fromkeys(filter(None, words))) if _type(node) == "text" else []
        if len(choices) > MOST_CHOICES:
            raise SchemaError(f"“{name}” has {len(choices)} values, and a column may have {MOST_CHOICES}.")
        if choices and is_several:
            sentences.append(f"Each is one of: {', '.join(choices)}")
        text = " ".join(one if one[-1] in ".?!" else f"{one}." for one in sentences if one)
        return Column(
            name=name,
            type=_type(node),
            description=" ".join(text.replace("\x00", "").split())[:LONGEST_DESCRIPTION],
            per_document=per_document,
            choices=[] if is_several else choices,
        )

    def _resolved(self, given: Any, name: str, level: int = 0) -> Node:
        """With its references and alternatives merged in. `type` and `enum` are lists, without null."""
        self.steps += 1
        if level > _MOST_LEVELS or self.steps > _MOST_STEPS:
            raise SchemaError(_too_deep(name))
        node = {} if given is True else given
        if not isinstance(node, dict):
            raise SchemaError(f'“{name}” must be described by an object, such as {{"type": "string"}}.')
        parts = [self._target(node["$ref"], name)] if "$ref" in node else []
        parts += [part for key in ("allOf", "anyOf", "oneOf") for part in _as_list(node.get(key, []))]
        merged: Node = {"type": [], "enum": [], "properties": {}}
        for part in [*(self._resolved(part, name, level + 1) for part in parts), node]:
            kinds = _as_list(part.get("type", []))
            if unknown := [kind for kind in kinds if kind not in _TYPES]:
                raise SchemaError(f"“{name}” has the type “{unknown[0]}”. Use one of: {', '.join(_TYPES)}.")
            if not isinstance(properties := part.get("properties", {}), dict):
                raise SchemaError(f"The “properties” of “{name}” must be an object.")
            values = [*_as_list(part.get("enum", [])), part.get("const")]
            merged |= part | {
                "type": list({*merged["type"], *kinds} - {"null"}),
                "enum": merged["enum"] + [value for value in values if value is not None],
                "properties": merged["properties"] | properties,
            }
            merged.pop("const", None)
        return merged

    def _target(self, reference: Any, name: str) -> Any:
        if not isinstance(reference, str) or not (reference == "#" or reference.startswith("#/")):
            raise SchemaError(
                f"“{name}” refers to “{reference}”. Only references such as “#/$defs/Row” work."
            )
        node: Any = self.root
        for step in unquote(reference).split("/")[1:]:
            key = step.replace("~1", "/").replace("~0", "~")
            node = {str(index): one for index, one in enumerate(node)} if isinstance(node, list) else node
            if not isinstance(node, dict) or key not in node:
                raise SchemaError(f"“{name}” refers to “{reference}”, which the schema does not define.")
            node = node[key]
        return node


def _type(node: Node) -> ColumnType:
    kinds = set(node["type"]) or {type(value).__name__ for value in node["enum"]}
    if node.get("format") in ("date", "date-time"):
        return "date"
    # Decimals are declared as "a number or a string".
    if "number" in kinds or (kinds and kinds <= {"integer", "int", "float"}):
        return "number"
    return "boolean" if kinds in ({"boolean"}, {"bool"}) else "text"


def _distinct(found: list[tuple[str, Column]]) -> list[Column]:
    """A row's column gets its list's name in front if an outer one has the same name."""
    if len(found) > MOST_COLUMNS:
        raise SchemaError(f"It has {len(found)} columns, and a table may have {MOST_COLUMNS}.")
    counts = Counter(fold(column.name) for _, column in found)
    columns: dict[str, Column] = {}
    for within, column in found:
        name = f"{within}.{column.name}" if within and counts[fold(column.name)] > 1 else column.name
        if fold(name) in columns:
            raise SchemaError(f"“{name}” and “{columns[fold(name)].name}” are too alike. Rename one.")
        columns[fold(name)] = column.model_copy(update={"name": name})
    return list(columns.values())


def _is_object(node: Node) -> bool:
    return bool(node["properties"])


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, fold(text)))


def _too_deep(name: str) -> str:
    return f"“{name}” refers to itself or is nested too deeply, so it cannot be made into columns."
