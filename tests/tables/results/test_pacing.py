import threading

from tables.results import render_queue


def test_a_refresh_waits_for_the_one_before_and_for_its_pause(monkeypatch):
    clock, pauses = iter([0, 0, 0.1, 0.1, 0.4, 9, 9, 9.5, 9.5]), []
    monkeypatch.setattr(
        render_queue, "time", type("Time", (), {"monotonic": clock.__next__, "sleep": pauses.append})
    )
    turns = render_queue.RenderThrottle()
    for _ in range(3):
        with turns.take():
            pass
    assert [round(pause, 2) for pause in pauses] == [0, 0.3, render_queue.LONGEST_PAUSE]


def test_a_slow_refresh_holds_up_the_others_only_for_a_while(monkeypatch):
    monkeypatch.setattr(render_queue, "LONGEST_WAIT", 0.01)
    turns, served = render_queue.RenderThrottle(), threading.Event()

    def other():
        with turns.take():
            served.set()

    with turns.take():
        threading.Thread(target=other).start()
        assert served.wait(30)
