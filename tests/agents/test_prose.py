from html import unescape

import pytest
from django.utils.html import strip_tags
from hypothesis import given, settings
from hypothesis import strategies as st

from agents.literals import with_literals
from agents.markdown import escaped
from agents.prose import as_html


@pytest.mark.parametrize(
    ("markdown", "forbidden"),
    [
        ("<script>alert(1)</script>", "<script"),
        ('text <img src="https://example.com/a.png">', "<img"),
        ("![secret](https://example.com/a.png)", "<img"),
        ("![secret][a]\n\n[a]: data:image/png;base64,AAAA", "<img"),
        ("[click](javascript:alert(1))", "<a"),
        ("| a | b |\n|:-:|--:|\n| 1 | 2 |", "style"),
    ],
)
def test_prose_can_run_and_load_nothing(markdown, forbidden):
    assert forbidden not in as_html(markdown)


def test_prose_keeps_emphasis_lists_links_and_aligned_numbers():
    html = as_html("**Two** found:\n\n- [one](https://example.com)\n\n| a |\n|--:|\n| 1 |")
    assert "<strong>Two</strong>" in html
    assert '<li><a href="https://example.com" rel="noopener noreferrer nofollow"' in html
    assert '<td class="number">1</td>' in html


TYPED = [
    "2*3*4 m",
    "a*b*c and 5*3 or 4*2",
    "2**3**4",
    "2*(3+4)*5*(1+2)",
    "2m*3m*4m",
    "> 5 kg",
    ">= 18",
    "[1]: ibid",
    "[Note]: important",
    "__init__.py",
    r"\\server\share\_old",
    r"C:\plans\*.pdf",
    "1. Mai\n15. Juni",
]


@pytest.mark.parametrize("typed", TYPED)
def test_what_only_looks_like_markdown_reads_as_typed(typed):
    assert unescape(strip_tags(as_html(typed))).strip() == typed
    assert as_html(with_literals(typed)) == as_html(typed)


@pytest.mark.parametrize(
    ("markdown", "html"),
    [
        ("**2*3*4 m**[1]", "<strong>2*3*4 m</strong>[1]"),
        ("*about 2*3 m*", "<em>about 2*3 m</em>"),
        ("**Daten**schutz", "<strong>Daten</strong>schutz"),
        ("这是**重点**", "这是<strong>重点</strong>"),
        ("`2*3*4`", "<code>2*3*4</code>"),
        ("```\n2*3*4\n```", "<code>2*3*4\n"),
        ("1. a\n2. b", "<li>b</li>"),
        ("> Quoted", "<blockquote>"),
        ("| a | b |\n|---|---|\n| 1 | 2 | 3 |", "<td>2 | 3</td>"),
    ],
)
def test_real_markup_still_works_around_it(markdown, html):
    assert html in as_html(markdown)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.sampled_from([*"\\*_[]>|:. a1\n", "C:", "__", "2. "]), max_size=12).map("".join))
def test_text_that_was_escaped_is_not_escaped_again(text):
    assert unescape(strip_tags(as_html(escaped(text)))).strip() == " ".join(text.split())
