import threading

from index.jobs import tasks
from index.jobs.running import Threads


class Slow:
    """Work with room for three, whose rows take until they are let go."""

    kind = "slow"

    def __init__(self):
        self.entered, self.go = [], threading.Event()

    def wanted(self):
        return {"lane": 3}

    def step(self, lane):
        self.entered.append(lane)
        return self.go.wait() and len(self.entered) < 5


def test_no_thread_is_added_for_a_place_that_one_is_about_to_fill():
    work, threads, before = Slow(), Threads(), set(threading.enumerate())
    for _ in range(5):
        threads.dispatch(work)
    started = set(threading.enumerate()) - before
    work.go.set()
    threads.close()
    assert len(started) == 3 and not any(thread.is_alive() for thread in started)


def test_after_its_shift_a_task_hands_over_or_else_stays_on(monkeypatch):
    shifts, broker_takes = [], [False, False, True]
    monkeypatch.setattr(tasks, "_shift", lambda work, lane: shifts.append(lane) or True)
    monkeypatch.setattr(tasks, "_enqueue", lambda kind, lane: broker_takes.pop(0))
    tasks.drain_lane.run("calls", "chatgpt")
    assert shifts == ["chatgpt"] * 3
