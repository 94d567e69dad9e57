"""Which sentences a citation highlights, and which messages are not searched for."""

from urllib.parse import parse_qs, urlsplit

import pytest

from agents.retrieval.citations import statements_in
from agents.retrieval.sentences import supporting_sentences
from agents.small_talk import small_talk_in
from knowledge.contents import parsed
from tests.support.assistant import MANAGERS, QUESTION, Assistant, citing

TRAVEL = [
    "# Reisekosten\n",
    "Die Richtlinie gilt für alle Dienstreisen.",
    "Ein Hotel darf im Inland 120 EUR je Nacht kosten.",
    "Im Ausland darf ein Hotel 180 EUR je Nacht kosten.",
    "Belege sind binnen vier Wochen einzureichen.",
]


@pytest.mark.parametrize(
    ("statement", "expected"),
    [
        ("Im Ausland sind bis zu **180 EUR** pro Nacht erlaubt", [3]),
        ("A hotel may cost EUR 120 a night", [2]),
        ("Im Inland 120 EUR, im Ausland 180 EUR", [2, 3]),
        ("Reichen Sie Ihren Beleg innerhalb von vier Wochen ein", [4]),
        ("Ja", []),
    ],
)
def test_a_statement_finds_the_sentences_that_it_repeats(statement, expected):
    text = "\n".join(TRAVEL)
    assert [text[a:b] for a, b in supporting_sentences(text, statement)] == [TRAVEL[at] for at in expected]


def test_a_citation_stands_for_the_words_before_it():
    text = "Rules:\n\nHotels cost 120 [1][2] at most. Trains are free. [3]\n- Taxis are not [1]. `a[4]`"
    assert statements_in(text) == {
        1: ["Hotels cost 120", "- Taxis are not"],
        2: ["Hotels cost 120"],
        3: ["Trains are free."],
    }


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("They get 32 days", [MANAGERS]),
        ("Yes", [MANAGERS]),
        ("The rule dates from 2024", ["This rule is from 2024."]),
    ],
)
def test_a_source_highlights_only_what_is_cited(member, rules, model_server, reply, expected):
    model_server.respond = citing("hr/managers.md", reply)
    (source,) = Assistant.of(member).ask().account.sources
    spans = (map(int, span.split("-")) for span in parse_qs(urlsplit(source.url).query)["span"])
    assert [parsed(source.document).text[slice(*span)] for span in spans] == source.cited == expected


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("Hallo", ("greeting", "de")),
        ("Guten Morgen zusammen! 👋", ("greeting", "de")),
        ("Hi, wie geht's?", ("greeting", "de")),
        ("hey there", ("greeting", "")),
        ("Super, vielen lieben Dank für die Hilfe!", ("thanks", "de")),
        ("Dankeschön", ("thanks", "de")),
        ("OK, thank you very much.", ("thanks", "en")),
        ("Danke und tschüß", ("goodbye", "de")),
        ("Hallo, wie viel Urlaub habe ich?", None),
        ("Thanks! And apprentices?", None),
        ("Hi, wie geht das?", None),
        ("Hallo GmbH", None),
        ("Ja, danke", None),
        ("Was können Sie?", ("greeting", "de")),
        ("Was können Sie zur Miete sagen?", None),
        ("Danke, und 2024?", None),
        ('"Hallo"', None),
        ("Super", None),
        ("?", None),
    ],
)
def test_small_talk_is_a_message_that_says_nothing_else(message, expected):
    assert small_talk_in(message) == expected


def test_a_greeting_costs_no_search_and_no_call(member, rules, model_server):
    chat = Assistant.of(member)
    greeted = chat.ask("Hallo")
    assert (greeted.run.state, greeted.account.searches, model_server.requests) == ("done", [], [])
    assert greeted.prose.startswith("Hallo!")
    model_server.respond = citing("hr/managers.md")
    assert chat.ask(f"Hello! {QUESTION}").paths == ["hr/managers.md"]
    assert len(model_server.requests) == 1


def test_a_follow_up_passes_over_thanks(member, rules):
    chat = Assistant.of(member)
    chat.ask()
    assert chat.ask("Thanks!").prose == "You are welcome."
    assert chat.ask("And apprentices?").account.searches[0].query == f"And apprentices? {QUESTION}"
