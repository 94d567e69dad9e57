import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tenants.errors import Refusal
from tests.support.workflows import ai, folder_loop, list_loop, listing, workflow_profile
from workflows import definition as d
from workflows.outputs import Output, OutputSource, joined
from workflows.placeholders import NoSuchPath, filled, list_at
from workflows.steps.folders import LoopFolder, pick
from workflows.steps.passages import spans
from workflows.templates import per_folder, questionnaire
from workflows.validation import ValidationResult, check

FAULTS = [
    ([listing(), list_loop(parallelism=11)], "parallelism", "at most 10"),
    ([listing(), list_loop(max_items=501)], "max_items", "at most 500"),
    ([listing(), list_loop(ai("a", mode="deep"))], "mode", "not offered inside a loop"),
    ([listing(), list_loop(*[ai(f"a{n}") for n in range(6)], result=["a0"])], "steps", "1 to 5"),
    ([listing(), list_loop(result=["answer", "removed"])], "result", "missing"),
    ([listing(), list_loop(path="nowhere")], "path", "no list"),
    ([listing(), list_loop(label_field="title")], "label_field", "no field"),
    ([ai("list"), list_loop()], "list_step", "only text"),
    ([list_loop(), listing()], "list_step", "does not come before"),
    ([folder_loop(), ai("a", context=[d.Link(step="answer")])], "context", "does not come before"),
    ([ai("a"), ai("b", context=[d.Link(step="a", inner="x")])], "context", "no such inner step"),
    ([ai("a", binding=d.Binding(current_folder=True))], "binding", "current folder"),
    ([ai("a", "{{item}}")], "prompt", "no placeholder"),
    ([ai("a", output="structured")], "fields", "at least one field"),
    ([ai("a", endpoint=10**9)], "endpoint", "not available"),
    ([ai("item")], "", "taken"),
    ([d.ReportStep(id="report")], "parts", "earlier one"),
]


def test_each_fault_is_named_with_its_field_and_cannot_be_saved(tenant):
    for steps, name, words in FAULTS:
        errors = check(d.Definition(steps=steps)).errors
        assert [(fault.field, words in fault.message) for fault in errors] == [(name, True)], words
    with pytest.raises(Refusal, match="“Parallelism” can be at most 10"):
        workflow_profile(*FAULTS[0][0])


def test_the_templates_have_no_fault(tenant):
    assert check(per_folder()) == check(questionnaire()) == ValidationResult()


def test_a_result_that_would_be_hidden_gives_a_warning_until_something_is_picked(tenant):
    def warnings(*inner, **options):
        return [str(f) for f in check(d.Definition(steps=[folder_loop(*inner, **options)])).warnings]

    assert "hides the result of “One”" in warnings(ai("one"), ai("two"))[0]
    assert warnings(ai("one"), ai("two"), result=["two"]) == []
    assert warnings(d.SearchStep(id="find"), ai("two", context=[d.Link(step="find")])) == []


@pytest.mark.parametrize(
    ("names", "picked", "unmatched"),
    [
        ("ALLE", [1, 2, 3, 4], []),
        ("**All.**", [1, 2, 3, 4], []),
        ("canteen", [1, 2], []),
        ("site a/CANTEEN,  Nowhere", [1], ["Nowhere"]),
        ('"Müller, Hans", STRASSE [1].', [3, 4], []),
        ("", [], []),
    ],
)
def test_folders_are_named_in_any_case_by_their_label_or_their_own_name(names, picked, unmatched):
    labels = ["Site A / Canteen", "Site B / Canteen", "Müller, Hans", "Straße"]
    found, rest = pick([LoopFolder(at, label, False) for at, label in enumerate(labels, 1)], names)
    assert ([place.id for place in found], rest) == (picked, unmatched)


def test_joining_changes_nothing_but_the_numbers_of_citations():
    one, two = OutputSource(1, 1), OutputSource(2, 2)
    whole = joined([Output("a  [1]", sources=[one]), Output("b [1][2] `x[1]` \\[1] [9]", sources=[two, one])])
    assert (whole.text, whole.sources) == ("a  [1]\n\nb [2][1] `x[1]` \\[1] [9]", [one, two])


def test_paths_find_lists_and_a_value_is_never_filled_twice():
    data = {"order": {"lines": [{"dish": "soup"}, {"dish": "stew"}]}}
    assert list_at(data, "$.order.lines[*].dish") == list_at(data["order"], "lines.dish") == ["soup", "stew"]
    assert filled("{{ request }}!", lambda name, path: "{{item}}") == "{{item}}!"


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.text("ab. \n", max_size=80), st.integers(1, 20))
def test_passages_lose_no_character_and_keep_to_their_length(text, longest):
    pieces = [text[start:end] for start, end in spans(text, 0, len(text), longest)]
    assert "".join(pieces) == text
    assert all(0 < len(piece) <= longest for piece in pieces)


def test_a_position_with_thousands_of_digits_is_no_such_path():
    with pytest.raises(NoSuchPath):
        list_at({"rows": [[1]]}, "rows." + "1" * 5000)
