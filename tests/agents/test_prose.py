import pytest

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
