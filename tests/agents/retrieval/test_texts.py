import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agents.retrieval.citations import checked, checked_so_far, cited_in
from agents.retrieval.questions import standing_alone
from agents.retrieval.sentences import closest_sentence, find_quote, sentences_of, snippet
from parsing.values.languages import REQUEST_WORDS, language_of
from parsing.values.text_search import words_of

TEXT = "# Frist\n\nSie gilt z. B. ab dem 1. Mai. Die Kündigungsfrist beträgt\n3,5 Monate. Gruß an Dr. Berg."
PERIOD = "Die Kündigungsfrist beträgt\n3,5 Monate."


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("Yes [1, 9]. No [9].", "Yes [1]. No."),
        ("Both [1-3], and 【2】[^1].", "Both [1][2], and [2][1]."),
        ("In [2025], `rows[7]` holds [7[9]].", "In [2025], `rows[7]` holds."),
    ],
)
def test_only_citations_of_known_passages_stay(written, shown):
    assert checked(written, {1, 2}) == shown


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(st.lists(st.sampled_from(["[1]", "[9]", "[", "]", "1", "9", ",", "-", " ", "a", "\n"])).map("".join))
def test_a_stream_never_shows_a_wrong_citation_or_takes_text_back(text):
    final = checked(text, {1})
    assert set(cited_in(final)) <= {1}
    assert all(final.startswith(checked_so_far(text[:end], {1})) for end in range(len(text) + 1))


def test_short_forms_dates_and_wrapped_lines_end_no_sentence():
    found = [TEXT[start:end] for start, end in sentences_of(TEXT)]
    assert found == ["# Frist", "Sie gilt z. B. ab dem 1. Mai.", PERIOD, "Gruß an Dr. Berg."]
    assert TEXT[slice(*closest_sentence(TEXT, "Wie viele Monate hat die Frist?"))] == PERIOD
    assert closest_sentence(TEXT, "Who pays?") is None


def test_a_row_of_a_table_is_one_sentence_and_a_whole_word_beats_its_stem():
    table = "| Pos. | Gesamtpreis |\n| Stk. | Gesamtbetrag |"
    assert (
        table[slice(*closest_sentence(table, "Wie hoch ist der Gesamtbetrag?"))] == "| Stk. | Gesamtbetrag |"
    )


def test_a_quote_is_found_in_any_spelling_but_not_with_other_words():
    for quote in ("„die kuendigungsfrist beträgt 3,5 Monate“", "Die Kündigungsfrist … Monate"):
        assert TEXT[slice(*find_quote(TEXT, quote))] == PERIOD
    assert [find_quote(TEXT, quote) for quote in ("beträgt 4 Monate", "", "…")] == [None] * 3


def test_a_snippet_is_cut_around_its_sentence():
    text = "filler " * 100 + "The needle is here." + " filler" * 100
    cut = snippet(text, (700, 719), 80)
    assert "The needle is here." in cut
    assert (cut[0], cut[-1], len(cut) <= 84) == ("…", "…", True)


def test_only_a_follow_up_borrows_from_the_question_that_began_its_topic():
    earlier = ["What does soup cost?", "How much leave do managers get?", "And in 2024?"]
    assert standing_alone("Und Azubis?", earlier) == f"Und Azubis? {earlier[1]}"
    assert standing_alone("Who approves it?", earlier) == f"Who approves it? {earlier[1]}"
    assert standing_alone("When is lunch?", earlier) == "When is lunch?"
    assert [
        language_of(words_of(text), REQUEST_WORDS) for text in ("Was kostet die Suppe?", "Who pays?", "Soup")
    ] == [
        "de",
        "en",
        "",
    ]


def test_a_stream_that_ends_in_endless_spaces_and_brackets_is_cut_at_once():
    assert checked_so_far("Yes [1], 2" + " " * 200_000 + "[^1, [" * 20_000, {1}) == "Yes [1], 2"
