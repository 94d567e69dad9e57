"""Detects messages that need no agent: greetings, and a chat client's background tasks.

A request for a title or tags quotes the user's request, which an agent would carry out a second time.
"""

import json
import re
from typing import Any

from agents.small_talk import small_talk_in
from api.openai.request_body import CompletionRequest

MOST_TITLE_WORDS = 8
# What Open WebUI asks for, by the key that it expects, and the answer that means "nothing".
_EMPTY: dict[str, Any] = {"follow_ups": [], "tags": [], "queries": [], "text": "", "prompt": ""}
_KEY = re.compile(rf"\"(title|{'|'.join(_EMPTY)})\"\s*:")
_TITLE = re.compile(
    r"(?:#+ task:\s*)?(?:please |bitte )?(?:"
    r"(?:generate|provide|write|create|suggest|give(?: me| this chat)?|make|come up with) an? "
    r"(?:(?:very|short|concise|brief|descriptive|suitable|fitting|good|and|chat|word|\d[\w-]*),? ){0,7}"
    r"title\b(?:\s*(?:[.:\n]|$)|[^.\n]{0,70}?\b(?:conversation|chat)\b)"
    r"|analy[sz]e this conversation and provide"
    r"|(?:summari[sz]e|name) (?:the|this|our) (?:conversation|chat)\b[^.\n]{0,50}\btitle\b"
    r"|(?:erstelle|erzeuge|generiere|schreibe|gib)\b[^.\n]{0,40}\beinen [^.\n]{0,30}titel\b[^.\n]{0,50}"
    r"\b(?:diese[nsm]?|die|den|das|unsere?n?) (?:unterhaltung|chat|chatverlauf|gespräch|konversation)\b)",
    re.I,
)
_QUOTED = re.compile(r"(?:^|\W)(?:user|prompt):[ \t]*\"?\s*(.+)", re.I)
_EMOJI = "Your task is to reflect the speaker's likely facial expression"


def background_task_reply(request: CompletionRequest) -> str | None:
    """The reply in the form that the program expects, or None if the message is a person's."""
    text = request.last.request
    if text.startswith(_EMOJI):
        return "🙂"
    if request.system.startswith("Available Tools:") and '"tool_calls"' in request.system:
        return json.dumps({"tool_calls": []})
    task, quotes, history = text.partition("<chat_history>")
    key = _KEY.search(task) if quotes else None
    if key and key[1] in _EMPTY:
        return json.dumps({key[1]: _EMPTY[key[1]]})
    in_system = len(request.system) < 1000 and _TITLE.match(request.system)
    if key or in_system or _TITLE.match(text) or (quotes and re.search(r"\btit(?:le|el)\b", task, re.I)):
        said = [turn.request for turn in request.earlier if turn.request]
        quoted = _QUOTED.search(history or text) or (_QUOTED.search(request.system) if in_system else None)
        title = _title(quoted[1] if quoted else said[0] if said else text if in_system else _after_task(text))
        as_json = key or request.wants_json or '"title"' in task[:2000]
        return json.dumps({"title": title}, ensure_ascii=False) if as_json else title
    return "{}" if quotes and re.match(r"#+ Task", task) else None


def _after_task(text: str) -> str:
    return re.split(r"[:\n]", text, maxsplit=1)[1] if re.search(r"[:\n]", text) else ""


def _title(request: str) -> str:
    return " ".join(request.split()[:MOST_TITLE_WORDS])[:80].strip(".,:;!?\"' ") or "Auslese"


def greeting_language(text: str) -> str | None:
    """None unless the whole message is a greeting or thanks."""
    talk = small_talk_in(text)
    return (talk.language or "en") if talk else None
