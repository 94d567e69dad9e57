"""Put prompts together from the templates. The same input always gives the same prompt."""

import json
from collections.abc import Iterable

from extraction.llm.questions import Question
from extraction.plan import Condition
from providers.prompt_files import Prompts
from providers.types import Message

LANGUAGES = {"de": "German", "en": "English"}
PERPETUAL = {"de": "unbefristet", "en": "perpetual"}

fill = Prompts(__file__)


def fence_for(name: str, data: str) -> str:
    """A tag that the data does not hold, and so cannot close."""
    lowered = data.lower()
    return next(
        tag for n in range(len(data) + 1) if f"</{(tag := f'{name}-{n}' if n else name)}>" not in lowered
    )


def messages(sections: list[str], instructions: str, fence: str, data: str) -> list[Message]:
    if instructions.strip():
        sections = [*sections, fill("instructions", instructions=instructions.strip())]
    return [
        {"role": "system", "content": "\n\n".join(sections)},
        {"role": "user", "content": f"<{fence}>\n{data}\n</{fence}>"},
    ]


def list_questions(questions: Iterable[Question]) -> str:
    lines = []
    for question in questions:
        kind = "yes/no" if question.type == "boolean" else question.type
        line = f'- "{question.key}" ({kind}): {question.name}. {question.description}'
        if question.choices:
            line += " " + fill("choices", choices=json.dumps(question.choices, ensure_ascii=False))
        lines.append(" ".join(line.split()))
    return "\n".join(lines)


def word_condition(condition: Condition) -> str:
    """The user's words, and the planner's reading of them where that says more."""
    words = " ".join(condition.text.split())
    if not condition.values:
        return words
    values = " or ".join(json.dumps(value, ensure_ascii=False) for value in condition.values)
    if condition.operator == "about":
        return (
            words
            if all(v.lower() in words.lower() for v in condition.values)
            else f"{words} (such as {values})"
        )
    verb = {"eq": "is", "ne": "is not", "gt": ">", "gte": ">=", "lt": "<", "lte": "<="}
    return (
        f"{words} ({condition.subject or 'it'} {verb.get(condition.operator, condition.operator)} {values})"
    )
