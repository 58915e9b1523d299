import signal
import subprocess
import sys

import pytest

from tests.factories import free_port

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
