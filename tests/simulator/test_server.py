import json
import os
import socket
import struct
import subprocess
import sys
import threading
from contextlib import ExitStack, closing
from itertools import product
from urllib.parse import urlsplit

import pytest

from simulator import answers, world
from simulator.faults import blemish
from simulator.server import Simulator
from tests.simulator.clients import PANEL, QUESTION, connect, post, send, wait_until


def statuses(server, count, **options):
    return [post(server, **options)[0] for _ in range(count)]


def test_a_call_is_recorded_with_its_week_and_lasts_the_latency(server):
    server.week, server.latency = 2, 0.05
    post(server)
    (call,) = server.calls
    assert (call.provider, call.question, call.week, call.fault) == ("openai", QUESTION, 2, None)
    assert call.ended - call.started >= 0.05


def test_a_fault_keeps_to_its_provider_question_and_times(server):
    server.fail("500", provider="openai", question=QUESTION, times=2)
    assert statuses(server, 1, path="/perplexity/v1/agent") == [200]
    assert statuses(server, 1, body={"input": "Another?"}) == [200]
    assert statuses(server, 3) == [500, 500, 200]


def test_a_fault_strikes_at_its_rate_until_healed(server):
    server.fail("429", rate=0.3)
    assert 15 < statuses(server, 100).count(429) < 45
    server.heal()
    assert set(statuses(server, 20)) == {200}


@pytest.mark.parametrize(
    "fault", [{"kind": "503"}, {"kind": "500", "provider": "chatgpt"}, {"kind": "500", "rate": 30}]
)
def test_a_mistyped_fault_is_an_error(fault):
    with pytest.raises(ValueError):
        Simulator().fail(**fault)


def test_blemishes_are_few_persistent_and_off_by_default(server):
    questions = [question for industry in world.industries() for question in industry.questions]
    found = {ask: blemish(*ask) for ask in product(PANEL, questions, range(world.WEEKS))}
    assert set(found.values()) == {None, "refusal", "incomplete", "500"}
    assert 0.01 < sum(map(bool, found.values())) / len(found) < 0.04
    _, question, server.week = next(ask for ask, kind in found.items() if (ask[0], kind) == ("openai", "500"))
    assert statuses(server, 1, body={"input": question}) == [200]
    server.blemishes = True
    assert statuses(server, 3, body={"input": question}) == [500] * 3


def test_a_hundred_connections_are_served_at_once_and_kept_alive(server):
    everyone = threading.Barrier(100, timeout=30)
    server.answer = lambda provider, question: str(everyone.wait())
    with ExitStack() as stack:
        connections = [stack.enter_context(closing(connect(server))) for _ in range(100)]
        for _ in range(2):
            for connection in connections:
                send(server, connection)
            for connection in connections:
                response = connection.getresponse()
                assert (json.load(response)["status"], response.will_close) == ("completed", False)
    assert (len(server.calls), server.peak) == (200, {"openai": 100})


def test_calls_one_after_another_never_overlap(server):
    statuses(server, 30)
    assert server.peak == {"openai": 1}


@pytest.mark.parametrize("hung", [False, True])
def test_a_vanished_client_is_counted_and_leaves_no_noise(server, capfd, hung):
    threads = set(threading.enumerate())
    server.latency = 0.1
    if hung:
        server.fail("hang")
    with closing(connect(server)) as connection:
        send(server, connection)
        wait_until(lambda: server.calls)
        connection.sock.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))  # a reset
    wait_until(lambda: set(threading.enumerate()) <= threads)
    assert server.calls[0].ended is not None
    assert capfd.readouterr() == ("", "")


def test_stopping_ends_hung_and_slow_calls_and_a_restart_keeps_the_address(server):
    origin, server.latency = server.origin, 3600
    server.fail("hang", times=1)
    with closing(connect(server)) as first, closing(connect(server)) as second:
        send(server, first)
        send(server, second)
        wait_until(lambda: len(server.calls) == 2)
        assert [call.ended for call in server.calls] == [None, None]
        server.stop()
        for connection in (first, second):
            with pytest.raises(ConnectionError):
                connection.getresponse()
    wait_until(lambda: all(call.ended for call in server.calls))
    server.latency = 0
    assert (server.start().origin, statuses(server, 1)) == (origin, [200])


def test_it_runs_alone_on_the_standard_library_and_answers_as_in_any_other_process():
    command = [sys.executable, "-S", "-m", "simulator", "--week", "5"]
    options = {"cwd": world.HERE.parent, "env": os.environ | {"PYTHONHASHSEED": "7"}, "text": True}
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, **options) as process:
        try:
            printed = dict(process.stdout.readline().strip().split("=") for _ in range(9))
            same_address = Simulator(urlsplit(printed["SHORTLIST_FETCH_ORIGIN"]).port)
            _, body = post(same_address)
        finally:
            process.terminate()
    assert printed == same_address.environ()
    assert body["output"][-1]["content"][0]["text"] == answers.write("openai", QUESTION, 5, False).text
