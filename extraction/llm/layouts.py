"""Have a model say which column of a printed table is which, once for each layout."""

import hashlib
import json
import threading
from collections import Counter
from typing import Any, Protocol
from weakref import WeakValueDictionary

from extraction.llm.messages import fence_for, fill, list_questions, messages
from extraction.llm.questions import Question, Questions
from extraction.llm.replies import by_key, mapping_form
from parsing.document import Table
from parsing.values.convention import Convention
from parsing.values.dates import parse_date
from parsing.values.numbers import read_number
from providers.types import BadReply, CutOff, Model, PromptTooLong

# Below this, a table whose header says too little is cheaper to read than to ask about again.
WORTH_EXAMPLES = 8

# The column, counted from 0, for the key of each question that the table answers.
Mapping = dict[str, int]


class Layouts(Protocol):
    """Keeps mappings for one tenant. They hold column numbers, and no text of any document."""

    def get(self, key: str) -> str | None: ...

    def put(self, key: str, value: str) -> None:
        """The first value for a key stays."""


class MemoryLayouts:
    def __init__(self) -> None:
        self.kept: dict[str, str] = {}

    def get(self, key: str) -> str | None:
        return self.kept.get(key)

    def put(self, key: str, value: str) -> None:
        self.kept.setdefault(key, value)


# Documents of one layout are read side by side; all but one wait for its answer instead of asking too.
_asking: WeakValueDictionary[str, Any] = WeakValueDictionary()
_asking_guard = threading.Lock()


def map_table(
    table: Table,
    questions: Questions,
    convention: Convention,
    model: Model,
    instructions: str,
    layouts: Layouts,
) -> Mapping | None:
    """None if the table is not to be copied; the model then reads it like any other text.

    A mapping is kept under a hash of its whole prompt. At first that shows only the header and the kind of
    each column, so nothing else in one document can decide how another is read.
    """
    asked = tuple(question for question in questions.of_rows if question.type != "boolean")
    kinds = _kinds(table, convention)
    if not asked:
        return None
    headers = [*table.header, *[""] * len(kinds)]
    columns = [
        f"Column {n + 1}: header {json.dumps(headers[n], ensure_ascii=False)}, holds {kind}"
        for n, kind in enumerate(kinds)
    ]
    showings = ["\n".join(columns)] if any(table.header) else []
    if len(table.data_rows) >= WORTH_EXAMPLES:
        rows = ([cell.text[:80] for cell in row.cells] for row in table.data_rows[:4])
        showings.append(
            "\n".join([*columns, *(f"Row: {json.dumps(row, ensure_ascii=False)}" for row in rows)])
        )
    for shown in showings:
        fence = fence_for("table", shown)
        rules = fill("mapping", fence=fence, record=questions.record, questions=list_questions(asked))
        prompt = messages([rules], instructions, fence, shown)
        key = hashlib.sha256(json.dumps([model.fingerprint, prompt]).encode()).hexdigest()
        with _asking_guard:
            lock = _asking.setdefault(key, threading.Lock())
        with lock:
            if (kept := layouts.get(key)) is None:
                try:
                    reply: Any = model.structured(
                        prompt,
                        mapping_form(tuple(question.key for question in asked)),
                        step="map_table",
                        max_tokens=100 + 50 * len(asked),
                    )
                except (BadReply, CutOff, PromptTooLong):
                    return None
                kept = json.dumps(_checked(reply.holds_records, by_key(reply.columns), asked, kinds))
                layouts.put(key, kept)
                kept = layouts.get(key) or kept
        if (answer := json.loads(kept)) != "unsure":
            return answer or None
    return None


def _checked(
    holds: str, columns: dict[str, int], asked: tuple[Question, ...], kinds: list[str]
) -> Mapping | str:
    if holds != "yes":
        return "unsure" if holds == "unsure" else {}
    mapping = {key: number - 1 for key, number in columns.items() if number}
    if not all(0 <= column < len(kinds) for column in mapping.values()):
        return "unsure"
    for question in asked:
        if question.type != "text" and question.key in mapping and kinds[mapping[question.key]] == "words":
            return "unsure"
    return mapping


def _kinds(table: Table, convention: Convention) -> list[str]:
    rows = table.data_rows[:30]
    kinds = []
    for column in range(max(len(row.cells) for row in rows)):
        texts = [row.cells[column].text for row in rows if column < len(row.cells) and row.cells[column].text]
        counts = Counter(_kind(text, convention) for text in texts)
        kind = counts.most_common(1)[0][0] if counts else "nothing"
        # A column of amounts may say "included" more often than it gives one; a name may be "24-port switch".
        numeric = [other for other, _ in counts.most_common() if other not in ("words", "dates")]
        kinds.append(f"words, and {numeric[0]} in some rows" if kind == "words" and numeric else kind)
    return kinds


def _kind(text: str, convention: Convention) -> str:
    if len(text) <= 30 and parse_date(text, convention) and not text.isdigit():
        return "dates"
    if number := read_number(text, convention):
        return (
            "percentages" if number.percent else "numbers with a currency" if number.currency else "numbers"
        )
    return "numbers" if not any(map(str.isalpha, text)) else "words"
