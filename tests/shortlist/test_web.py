import signal
import socket
import subprocess
import sys
import time

import pytest

from shortlist import web
from tests.factories import free_port


@pytest.mark.skipif(not hasattr(socket, "TCP_USER_TIMEOUT"), reason="only Linux has this timeout")
def test_a_reader_who_stops_reading_is_dropped(monkeypatch):
    monkeypatch.setattr(web, "MAX_STALL", 1)
    with socket.socket() as listener, socket.create_server(("127.0.0.1", 0)) as other:
        listener.bind(("127.0.0.1", 0))
        web._application(listener.getsockname()[1])
        listener.listen()  # after the application has loaded, as in Granian
        deadline = time.monotonic() + 10
        while not listener.getsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT):
            assert time.monotonic() < deadline
            time.sleep(0.05)
        assert not other.getsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT)

        with socket.create_connection(listener.getsockname()), listener.accept()[0] as connection:
            connection.settimeout(20)
            with pytest.raises(
                TimeoutError, match="Connection timed out"
            ):  # the system's error, not Python's
                connection.sendall(bytes(2**25))


SIGNALED_IN_A_THREAD = """
import signal, sys, threading, time, httpx
from contextlib import suppress
from shortlist import web

def stop_once_serving(port):
    while True:
        with suppress(httpx.TransportError):
            httpx.get(f"http://127.0.0.1:{port}/static/site.css", trust_env=False)
            return signal.pthread_kill(threading.get_ident(), signal.SIGTERM)
        time.sleep(0.05)

threading.Thread(target=stop_once_serving, args=[sys.argv[1]], daemon=True).start()
web.serve(host="127.0.0.1", port=int(sys.argv[1]))
"""


@pytest.mark.skipif(not hasattr(signal, "pthread_kill"), reason="it signals one thread")
def test_the_server_stops_whichever_thread_the_signal_reaches(shell):
    command = [sys.executable, "-c", SIGNALED_IN_A_THREAD, str(free_port())]
    env = shell.env | {"DJANGO_SETTINGS_MODULE": "shortlist.settings"}
    assert subprocess.run(command, cwd=shell.folder, env=env, timeout=30).returncode == 0
