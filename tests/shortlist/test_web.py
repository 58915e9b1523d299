import signal
import subprocess
import sys
import time
from contextlib import ExitStack, suppress

import httpx
import pytest

from shortlist.web_threads import VIEW_THREADS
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


# The server's worker is spawned, so it runs this file too, apart from its last lines.
WITH_AN_ENDLESS_TABLE = """
import itertools, sys, django
from shortlist import web
django.setup()
from index.opendata.tables import Table

Table.csv = lambda table, ids: itertools.repeat("x" * 2**20) if table.name == "scores" else iter(["a,", "b"])
if __name__ == "__main__":
    web.serve(host="127.0.0.1", port=int(sys.argv[1]))
"""


def test_paused_downloads_block_neither_pages_nor_other_downloads(db, shell):
    assert shell.with_tables()("status").code == 0
    (shell.folder / "server.py").write_text(WITH_AN_ENDLESS_TABLE)
    port, env = free_port(), shell.env | {"DJANGO_SETTINGS_MODULE": "shortlist.settings"}
    options = {"timeout": 30, "trust_env": False, "headers": {"Accept-Encoding": "identity"}}
    with (
        subprocess.Popen([sys.executable, "server.py", str(port)], cwd=shell.folder, env=env) as server,
        ExitStack() as stack,
    ):
        stack.callback(server.terminate)
        client = stack.enter_context(httpx.Client(base_url=f"http://127.0.0.1:{port}", **options))
        while server.poll() is None:
            with suppress(httpx.ConnectError):
                client.get("/robots.txt")
                break
            time.sleep(0.05)
        paused = [
            stack.enter_context(client.stream("GET", "/data/scores.csv")) for _ in range(3 * VIEW_THREADS)
        ]
        assert {response.status_code for response in paused} == {200}
        assert client.get("/data/windows.csv").text == "a,b"
        assert client.get("/methodology/").status_code == 200
