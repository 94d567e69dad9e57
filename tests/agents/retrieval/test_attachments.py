import pytest

from tests.support.assistant import Assistant
from tests.support.factories import as_files


@pytest.mark.parametrize("question", ["Summarise this", "#rules Does this agree with the days of leave?"])
def test_an_attached_file_reaches_the_answer_though_no_word_leads_to_it(member, rules, question):
    answered = Assistant.of(member).ask(question, files=as_files({"offer.md": "Zebras: 40 weeks."}))
    assert answered.paths[0] == "offer.md"


def test_the_search_model_is_told_of_attached_files(member, rules, model_server):
    model_server.queue("Nothing.", "No answer.")
    Assistant.of(member, agentic_search=True).ask(files=as_files({"offer.md": "Zebras: 40 weeks."}))
    assert '["offer.md"]' in model_server.requests[0].text
