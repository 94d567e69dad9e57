"""Reads the body of a chat completion request. Parameters that are not named here are ignored."""

import base64
import json
import mimetypes
import re
import zlib
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import unquote_to_bytes

from django.utils.translation import gettext as _

from api.errors import ApiError, invalid
from tenants.storable import storable

MOST_FILES = 200
LONGEST_THREAD_ID = 512
_ROLES = ("system", "developer", "user", "assistant", "tool", "function")
_DATA_URL = re.compile(r"data:([^;,]{0,200})([^,]{0,500}),", re.I)

File = tuple[str, bytes]


@dataclass
class ClientTurn:
    """What a user said, and the reply as the client has kept it. Either may be missing."""

    request: str = ""
    files: list[File] = field(default_factory=list)
    reply: str = ""


@dataclass
class CompletionRequest:
    model: str
    system: str
    earlier: list[ClientTurn]
    last: ClientTurn
    thread_id: str | None = None
    stream: bool = False
    include_usage: bool = False
    wants_json: bool = False


def parse(body: bytes) -> CompletionRequest:
    try:
        data = json.loads(body)
    except (ValueError, RecursionError):
        data = None
    if not isinstance(data, dict):
        raise ApiError(400, _("The body must be a JSON object."), code="invalid_json")
    model = storable(_required(data, "model", str))
    if data.get("n") not in (None, 1):
        raise invalid("n", _("There is only one choice. Leave out “n”."))
    system, turns = _conversation(_required(data, "messages", list))
    options = _optional(data, "stream_options", dict) or {}
    form = _optional(data, "response_format", dict) or {}
    return CompletionRequest(
        model,
        system,
        turns[:-1],
        turns[-1],
        thread_id=_thread_id(_optional(data, "metadata", dict) or {}),
        stream=bool(_optional(data, "stream", bool)),
        include_usage=bool(_optional(options, "include_usage", bool, "stream_options.")),
        wants_json=form.get("type") in ("json_object", "json_schema"),
    )


def _optional(data: dict[str, Any], name: str, kind: type, within: str = "") -> Any:
    value = data.get(name)
    if value is not None and not isinstance(value, kind):
        raise _wrong_type(within + name, kind)
    return value


def _wrong_type(param: str, kind: type) -> ApiError:
    names = {str: "string", list: "array", dict: "object", bool: "boolean"}
    message = _("“%(name)s” must be of the type %(type)s.") % {"name": param, "type": names[kind]}
    return ApiError(400, message, code="invalid_type", param=param)


def _required(data: dict[str, Any], name: str, kind: type, within: str = "") -> Any:
    if (value := _optional(data, name, kind, within)) is None:
        message = _("“%(name)s” is missing.") % {"name": within + name}
        raise ApiError(400, message, code="missing_required_parameter", param=within + name)
    return value


def _thread_id(metadata: dict[str, Any]) -> str | None:
    thread_id = _optional(metadata, "thread_id", str, "metadata.")
    if thread_id and len(thread_id) > LONGEST_THREAD_ID:
        message = _("A thread's id may have at most %(limit)s characters.") % {"limit": LONGEST_THREAD_ID}
        raise invalid("metadata.thread_id", message)
    return thread_id or None


def _conversation(messages: list[Any]) -> tuple[str, list[ClientTurn]]:
    system: list[str] = []
    turns: list[ClientTurn] = []
    speaker = ""
    for index, message in enumerate(messages):
        place = f"messages[{index}]"
        if not isinstance(message, dict):
            raise _wrong_type(place, dict)
        role = _required(message, "role", str, f"{place}.")
        if role not in _ROLES:
            text = _("The role must be one of: %(roles)s.") % {"roles": ", ".join(_ROLES)}
            raise invalid(f"{place}.role", text)
        if role in ("tool", "function"):
            continue
        text, files = _content(message.get("content"), f"{place}.content")
        if role in ("system", "developer"):
            system.append(text)
            continue
        speaker = role
        if role == "user":
            turns.append(ClientTurn(text, files))
        else:
            turns = turns or [ClientTurn()]
            turns[-1].reply = f"{turns[-1].reply}\n\n{text}".strip()
    if system and not turns:
        # Older versions of LibreChat ask for a title in a system message alone.
        turns.append(ClientTurn())
    elif speaker != "user":
        raise invalid("messages", _("The last message must be the user's."))
    if sum(len(turn.files) for turn in turns) > MOST_FILES:
        raise invalid("messages", _("A request may have at most %(limit)s files.") % {"limit": MOST_FILES})
    return "\n\n".join(filter(None, system)), turns


def _content(content: Any, place: str) -> tuple[str, list[File]]:
    if content is None or isinstance(content, str):
        return storable(content or "").strip(), []
    if not isinstance(content, list):
        raise _wrong_type(place, str)
    texts: list[str] = []
    files: list[File] = []
    for index, part in enumerate(content):
        here = f"{place}[{index}]"
        if not isinstance(part, dict):
            raise _wrong_type(here, dict)
        kind = _required(part, "type", str, f"{here}.")
        if kind in ("text", "input_text", "output_text"):
            texts.append(_required(part, "text", str, f"{here}."))
        elif kind in ("file", "image_url"):
            files.append(_file(part, kind, here))
        elif kind not in ("refusal", "thinking", "reasoning"):
            raise invalid(f"{here}.type", _("A part must be of the type text, file or image_url."))
    return storable("\n".join(texts)).strip(), files


def _file(part: dict[str, Any], kind: str, place: str) -> File:
    given = part.get(kind)
    given = {"url": given} if isinstance(given, str) else _required(part, kind, dict, f"{place}.")
    key, within = "url" if kind == "image_url" else "file_data", f"{place}.{kind}."
    media_type, data = _decoded(_optional(given, key, str, within) or "", within + key)
    name = storable(_optional(given, "filename", str, within) or "").replace("\\", "/").rpartition("/")[2]
    # Named after its content, it replaces no other nameless file of the thread.
    return name or f"file-{zlib.crc32(data):08x}{mimetypes.guess_extension(media_type) or ''}", data


def _decoded(text: str, param: str) -> tuple[str, bytes]:
    start = _DATA_URL.match(text)
    media_type, payload = (start[1], text[start.end() :]) if start else ("", text)
    try:
        if start and "base64" not in start[2].lower():
            data = unquote_to_bytes(payload)
        else:
            data = base64.b64decode("".join(payload.split()), validate=True)
    except ValueError:
        data = b""
    if not data:
        message = _("Send the file itself, as a data URL in base64. Addresses and file ids are not fetched.")
        raise invalid(param, message)
    return media_type, data
