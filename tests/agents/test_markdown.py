from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from agents.markdown import escaped, link, table
from api.openai.replies import inert

READER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
PIECES = [*"\\`*_[]()<>|~#+-=!.:&;/ a1\n", "amp", "http://", "<img ", "1. ", "---", "](/", "<script>"]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=10).map("".join)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(TEXTS.filter(str.strip))
def test_text_stays_text_in_a_paragraph_a_list_a_cell_and_a_link(text):
    safe = escaped(text)
    for source in (safe, f"- {safe}", table([safe], []), table([link(text, "/a (b)")], [])):
        (inline,) = (token for token in READER.parse(source) if token.type == "inline")
        assert {child.type for child in inline.children} <= {"text", "link_open", "link_close"}
        assert "".join(child.content for child in inline.children) == " ".join(text.split())


def test_figures_and_names_stay_readable():
    plain = "-1.200,50 € for 2025/acme_gmbh/r-17.pdf (Smith & Sons)"
    assert escaped(plain) == plain


@settings(derandomize=True, max_examples=200, deadline=None)
@given(TEXTS, TEXTS)
def test_a_models_prose_loads_nothing_and_can_be_streamed(start, rest):
    whole = inert(f"{start}{rest} ![a](b) <img src=c>")
    assert whole.startswith(inert(start))
    assert "<img " not in READER.render(whole)
