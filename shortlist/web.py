"""Serves the site with Granian."""

import multiprocessing
import os
import signal
import socket
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.conf import settings
from granian import Granian
from granian.constants import Interfaces

from index.errors import UserError

CONNECTIONS = 1024  # at once; each may take one of Granian's threads, which are started as needed
# Seconds. A cached page needs the GIL several times, and by default waits 5 ms for it behind a page being built.
SWITCH_INTERVAL = 0.0002


def check_port(host: str, port: int) -> str:
    """Check that the port is free, and return the host as an IP address, which Granian requires.

    Granian shares its port, so a second server would start without complaint and take half the requests.
    """
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        with socket.create_server((host, port), family=family) as probe:
            return str(probe.getsockname()[0])
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such address"
        raise UserError(f"Cannot listen on {host}:{port} ({cause}). Choose another with --port.") from None


def default_site_url(port: int, address: str = "127.0.0.1") -> str:
    """Point links at this server, including in its workers, unless a public URL is set."""
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(address, address)
    local = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
    if not os.environ.get("SHORTLIST_SITE_URL"):
        settings.SITE_URL = os.environ["SHORTLIST_SITE_URL"] = local
    return local


def serve(*, host: str, port: int, workers: int = 1) -> None:
    # A fork would copy this process's database connection, and the locks that its threads hold.
    multiprocessing.set_start_method("spawn", force=True)
    server = Granian(
        "shortlist.wsgi:application",
        address=host,
        port=port,
        interface=Interfaces.WSGI,
        workers=workers,
        backpressure=CONNECTIONS,
        blocking_threads=CONNECTIONS,
        websockets=False,
        log_enabled=False,
        respawn_failed_workers=True,
        workers_kill_timeout=5,
    )
    with _waking_each_second():
        server.serve(target_loader=_application, wrap_loader=False)


@contextmanager
def _waking_each_second() -> Iterator[None]:
    """Only the main thread runs signal handlers, and it sleeps through a SIGTERM that reaches another thread."""
    if sys.platform == "win32":
        yield
        return
    signal.signal(signal.SIGALRM, lambda number, frame: None)
    signal.setitimer(signal.ITIMER_REAL, 1, 1)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)


def _application() -> Any:
    from shortlist.web_threads import OnOwnThreads
    from shortlist.wsgi import application

    sys.setswitchinterval(SWITCH_INTERVAL)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    return OnOwnThreads(application)


def _exit_with_parent() -> None:
    """Killing the command must leave no worker on its port."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
