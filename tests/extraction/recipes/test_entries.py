import textwrap

from hypothesis import given, settings
from hypothesis import strategies as st

from extraction.document.cells import Source
from extraction.document.lines import lines_of
from extraction.recipes.executor import run_recipe
from extraction.recipes.recipe import Recipe
from tests.extraction.recipes.test_executor import document, field

LINES = {"pattern": "^Entry"}
RECIPE = Recipe.model_validate(
    {
        "entries": [{"lines": LINES}],
        "kinds": [{"lines": LINES, "fields": [field("Words", {"part": r"^Entry (.+) ends\.$"})]}],
    }
)
phrases = st.lists(st.text("abäß€7,", min_size=1, max_size=8), min_size=1, max_size=12).map(" ".join)


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.lists(phrases, min_size=1, max_size=4), st.integers(10, 60))
def test_an_entry_gives_the_same_value_wherever_its_lines_wrap(texts, width):
    doc = document(*(line for text in texts for line in textwrap.wrap(f"Entry {text} ends.", width)))
    source = Source(doc)
    cells = [record.cells["Words"] for record in run_recipe(RECIPE, source, lines_of(source))]
    assert [cell.value for cell in cells] == texts
    assert [" ".join(doc.text[cell.start : cell.end].split()) for cell in cells] == texts
