import io

import mammoth
import pytest
from django.utils import translation
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from agents.prose import as_html
from knowledge.sharing import restrict, revoke
from tests.support.factories import folder_at
from tests.support.reviews import reviewing
from tests.support.web import signed_in
from tests.support.workflows import ai, appendix_of, folder_loop, html_of, workflow_chat
from workflows import definition as d
from workflows.figures import format_numbers
from workflows.outputs import Output, OutputSource
from workflows.review import decisions
from workflows.review.as_docx import as_docx
from workflows.review.markup import inert, self_contained
from workflows.review.word_diff import difference
from workflows.run_status import step_answer


def read_back(data):
    return mammoth.convert_to_html(io.BytesIO(data)).value


def test_a_report_is_verbatim_and_its_files_follow_todays_rights(member, canteens):
    report = d.ReportStep(
        id="report",
        heading="Menu: {{request}}",
        introduction="{{intro}} *{{request}}*",
        parts=[d.Link(step="loop")],
    )
    intro = ai("intro", binding=d.Binding(folders=[folder_at(canteens, "South").pk]))
    answered = workflow_chat(member, intro, folder_loop(), report).ask("<b>[1]</b> **x**")
    assert answered.prose.endswith(
        "## North\n\nOn Friday there is pike perch. [2]\n\n## South\n\nOn Friday there is lentil stew. [1]"
    )
    client, url = signed_in(member), f"/reviews/reports/{answered.run.pk}/report."
    assert url + "docx" in html_of(answered)
    assert appendix_of(answered).extra["report"]["md"].endswith(url + "md")
    assert client.get(url + "md").text.startswith(
        answered.prose + "\n\n## Sources\n\n[1] [South/menu.md, page 1]("
    )
    html = read_back(client.get(url + "docx").content)
    assert html.startswith(
        "<h1>Menu: &lt;b&gt;[1]&lt;/b&gt; **x**</h1><p>On Friday there is lentil stew. [1] <em>&lt;b"
    )
    assert ">North/menu.md, page 1</a>" in html

    restrict(actor=None, target=folder_at(canteens, "North"))
    text = client.get(f"/api/answers/{answered.run.pk}/report/md/").text
    assert [word in text for word in ("perch", "North", "stew", "A part is left out")] == [
        False,
        False,
        True,
        True,
    ]
    revoke(actor=None, target=canteens, holder=member)
    assert "stew" not in client.get(url + "md").text


def test_another_library_reads_headings_lists_and_tables_from_the_docx():
    markdown = (
        "# Ä\n\n- a\n  1. b\n  2. **c**\n- d\n\n| x | y |\n|---|--:|\n| =1 | 2 |\n\n"
        "<script>\x01 [e](https://example.com/?a&b) [f](file:///etc)\n\n```\n<g>\n```"
    )
    assert read_back(as_docx(markdown, title="\x00", language="de")) == (
        "<h1>Ä</h1><ul><li>a<ol><li>b</li><li><strong>c</strong></li></ol></li><li>d</li></ul>"
        "<table><thead><tr><th><p><strong>x</strong></p></th><th><p><strong>y</strong></p></th></tr></thead>"
        "<tbody><tr><td><p>=1</p></td><td><p>2</p></td></tr></tbody></table>"
        '<p>&lt;script&gt; <a href="https://example.com/?a&amp;b">e</a> [f](file:///etc)</p><p>&lt;g&gt;</p>'
    )


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("````py\na[2]", "````py\na[2]\n````"),
        ("[1] [2024] `[2]` [3](https://example.com)", "[1] \\[2024] `[2]` [3](https://example.com)"),
        ("[1]: https://example.com", "[1]\\: https://example.com"),
    ],
)
def test_one_answer_cannot_change_the_meaning_of_the_next(text, kept):
    output = self_contained(Output(text, sources=[OutputSource(url="https://example.com")]))
    assert (output.text, self_contained(output).text) == (kept, kept)


def test_the_markdown_file_holds_no_live_tag_or_image():
    text = "a < b <img src=x> ![a](https://example.com/a.png) `<i>`\n\n```\n<b>\n```"
    assert inert(text) == "a < b \\<img src=x> \\![a](https://example.com/a.png) `<i>`\n\n```\n<b>\n```"
    assert as_html(inert(text)) == as_html(text)


@settings(derandomize=True, max_examples=50)
@given(st.text("ab 1,.[]\n"), st.text("ab 1,.[]\n"))
def test_a_difference_holds_both_texts(old, new):
    pieces = difference(old, new)
    assert "".join(text for kind, text in pieces if kind != "added") == old
    assert "".join(text for kind, text in pieces if kind != "removed") == new


def test_typed_text_reaches_the_page_and_both_files_whole(member, canteens):
    run, client = reviewing(member), signed_in(member)
    run.do(decisions.edit, text="The **hall** is 2*3*4 m.")
    shown = "<p>The <strong>hall</strong> is 2*3*4 m.</p>"
    assert shown in client.get(f"/reviews/{run.review.pk}/").text
    run.confirm()
    url = f"/reviews/reports/{run.answered.run.pk}/report."
    assert shown in read_back(client.get(url + "docx").content)
    assert shown in MarkdownIt().render(client.get(url + "md").text)


@pytest.mark.parametrize(
    ("language", "mean", "total"), [("en", "3,733.33", "1,200.50"), ("de", "3.733,33", "1.200,50")]
)
def test_a_report_writes_numbers_for_its_reader_and_the_data_stays_exact(member, language, mean, total):
    sums = d.CalculationStep(id="sums", sql="SELECT 11200 / 3 AS mean, 1200.50 AS total, 2025 AS year")
    report = d.ReportStep(id="report", heading="{{sums.0.mean}}", introduction="Total {{sums.0.total}}")
    with translation.override(language):
        answered = workflow_chat(member, sums, report).ask("2025")
    assert answered.prose.startswith(f"# {mean}\n\nTotal {total}\n")
    assert answered.prose.endswith(f"| {mean} | {total} | 2025 |")
    assert step_answer(answered.run, "sums", answered.scope).data[0]["mean"] == 11200 / 3


@pytest.mark.parametrize(
    ("value", "shown"),
    [(0.1 + 0.2, "0.3"), (1 / 3000, "0.0003333"), (-2 / 3, "-0.6667"), (1.0825, "1.0825"), (2025.0, "2025")],
)
def test_rounding_keeps_small_and_short_numbers(value, shown):
    assert format_numbers(value) == shown
