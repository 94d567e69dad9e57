"""The documents and the 25 questions of the benchmark of agentic search, and how an answer is scored."""

import random
import re
import tomllib
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from benchmarks.scoring import load_gold
from parsing.values.text_search import fold, words_of

# Embedding is slow, so only this much of the civil code is loaded: book 1 and the start of book 2.
STATUTE_CHARACTERS = 400_000
STATUTE = "statutes/bgb.md"
ARTICLE_QUESTIONS = 5
STATUTE_QUESTIONS = 6
# The gold's lists of the sections that name a period: how the statute spells it, and how an answer may.
PERIODS = {
    "bgb-body-zwei-wochen": ("zwei Wochen", r"\b(zwei|2)[ -]?w(o|oe)ch"),
    "bgb-body-sechs-monaten": ("sechs Monaten", r"\b(sechs|6)[ -]?monat"),
    "bgb-body-drei-jahren": ("drei Jahren", r"\b(drei|3)[ -]?j(a|ae)hr"),
    "bgb-body-zehn-jahre": ("zehn Jahre", r"\b(zehn|10)[ -]?j(a|ae)hr"),
}
DECLINES = re.compile(
    r"\b(do|does)(n't| not) (\w+ )?(answer|hold|say|state|contain|name|specify|mention|give|provide|cover)"
    r"|\bno (information|answer)|\bkeine\w* (\w+ )?(angabe|antwort|information|regelung|aussage)"
    r"|\b(beantworten|enthalten|nennen|regeln|geht|sagen)\b[^.]*\b(nicht|nichts|kein\w*)\b"
    r"|\bnicht (beantworte|hervor|geregelt|angegeben)"
)
_OWN = tomllib.loads(Path(__file__).with_name("near_misses.toml").read_text(encoding="utf-8"))


@dataclass(frozen=True)
class Place:
    """A passage is this place if it is in the document and holds the words."""

    path: str
    words: str
    # Where the words recur in the document: the section's heading, after which they must come first.
    after: str = ""

    def offset(self, text: str) -> int:
        at = 0
        for words in (self.after, self.words):
            found = re.compile(r"[\W_]+".join(re.findall(r"\w+", words))).search(text, at)
            assert found, self
            at = found.start()
        return at


@dataclass(frozen=True)
class Question:
    kind: str
    text: str
    # A right answer matches one of these once it is folded. Without any, it says that there is no answer.
    answers: tuple[str, ...] = ()
    source: Place | None = None
    near_misses: tuple[Place, ...] = ()

    def is_right(self, answer: str) -> bool:
        folded = fold(re.sub(r"\[\d+\]|\*", "", answer))
        patterns = self.answers or (DECLINES.pattern,)
        return any(re.search(pattern, folded) for pattern in patterns)


def documents(corpus: Path) -> dict[str, str]:
    articles = sorted((corpus / "retrieval" / "documents" / "de").iterdir())
    statute = (corpus / "statutes" / "documents" / "bgb.md").read_text(encoding="utf-8")
    return {
        **{f"articles/{file.name}": file.read_text(encoding="utf-8") for file in articles},
        STATUTE: statute[: statute.rindex("\n#", 0, STATUTE_CHARACTERS)],
        **_OWN["documents"],
    }


def write_documents(corpus: Path, folder: Path) -> None:
    for path, text in documents(corpus).items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text, encoding="utf-8")


def _all_words(answer: str) -> str:
    """Each word of the gold answer, in any order and with any ending."""
    return "".join(rf"(?=.*\b{word if word.isdigit() else word[:6]})" for word in words_of(answer))


def _about_articles(corpus: Path, chance: random.Random) -> list[Question]:
    """Half are asked in English of the German text. Code can only score a short answer, and only a long
    question makes sense away from its paragraph."""
    gold = {entry["id"]: entry for entry in load_gold(corpus / "retrieval")}
    pairs = [(entry, gold[f"{key[:-2]}en"]) for key, entry in gold.items() if entry["language"] == "de"]
    fit = [
        pair
        for pair in pairs
        if all(len(words_of(one["answer"])) <= 2 and len(one["question"].split()) >= 10 for one in pair)
    ]
    return [
        Question(
            "article",
            pair[number % 2]["question"],
            tuple(_all_words(one["answer"]) for one in pair),
            Place(
                f"articles/{Path(pair[0]['path']).name}", pair[0]["answer"], pair[0]["passage"][:40].strip()
            ),
        )
        for number, pair in enumerate(chance.sample(fit, 2 * ARTICLE_QUESTIONS))
    ]


def _about_the_statute(corpus: Path, statute: str, chance: random.Random) -> list[Question]:
    """The gold's questions ask for whole lists, which is extraction's job. These are made of its rows."""
    headings = Counter(re.findall(r"^#+ § \w+ (.+)$", statute, re.MULTILINE))
    fit = {
        row["section"]: Question(
            "statute",
            f"Welche Fristen oder Zeiträume nennt das BGB zum Thema „{row['heading']}“?",
            (PERIODS[entry["id"]][1],),
            Place(STATUTE, PERIODS[entry["id"]][0], f"{row['section']} {row['heading']}"),
        )
        for entry in load_gold(corpus / "statutes")
        if entry["id"] in PERIODS
        for row in entry["rows"]
        if row["offset"] < len(statute) and headings[row["heading"]] == 1
    }
    return chance.sample(list(fit.values()), STATUTE_QUESTIONS)


def questions(corpus: Path, seed: int) -> list[Question]:
    chance = random.Random(seed)
    own = [
        Question(
            "near miss" if "answer" in entry else "unanswerable",
            entry["question"],
            (entry["answer"],) if "answer" in entry else (),
            Place(*entry["source"]) if "source" in entry else None,
            tuple(Place(*place) for place in entry.get("near_misses", ())),
        )
        for entry in _OWN["questions"]
    ]
    statute = documents(corpus)[STATUTE]
    return [*_about_articles(corpus, chance), *_about_the_statute(corpus, statute, chance), *own]
