from hypothesis import given, settings
from hypothesis import strategies as st

from agents.context_window import CUT, fit, size_of, without_calls

lengths = st.integers(0, 9000)


def conversation(turns, request, rounds):
    messages = [{"role": "system", "content": "s" * 300}]
    for length in turns:
        messages += [{"role": "user", "content": "u"}, {"role": "assistant", "content": "a" * length}]
    messages.append({"role": "user", "content": "r" * request})
    for number, length in enumerate(rounds):
        call = {"id": str(number), "function": {"name": "read", "arguments": "{}"}}
        messages.append({"role": "assistant", "content": "", "tool_calls": [call]})
        messages.append({"role": "tool", "tool_call_id": str(number), "content": "t" * length})
    return messages


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(lengths, max_size=5), lengths, st.lists(lengths, max_size=4), st.integers(2500, 30_000))
def test_it_fits_keeps_instructions_and_results_and_reports_any_change(turns, request, rounds, room):
    messages = conversation(turns, request, rounds)
    fitted = fit(messages, characters=room)
    assert size_of(fitted.messages) <= room
    assert (fitted.messages[0], fitted.messages[1]["role"]) == (messages[0], "user")
    assert sum(message["role"] == "tool" for message in fitted.messages) == len(rounds)
    assert bool(fitted.dropped or fitted.shortened) == (size_of(messages) > room)


def test_old_results_give_way_before_the_newest_and_the_last_turn_stays():
    fitted = fit(conversation([5000, 200], 50, [8000, 8000]), characters=7000)
    old, new = (message["content"] for message in fitted.messages if message["role"] == "tool")
    assert (fitted.dropped, fitted.shortened, fitted.messages[3]["content"]) == (2, 2, "r" * 50)
    assert old.endswith(CUT)
    assert len(new) > 3 * len(old)


def test_calls_become_plain_text_for_a_request_without_tools():
    assert without_calls(conversation([], 1, [2]))[2:] == [
        {"role": "user", "content": "Result of read({}), as data:\ntt"}
    ]
