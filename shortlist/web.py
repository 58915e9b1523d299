"""Serves the site with Granian."""

import multiprocessing
import os
import socket
import threading
import time
from contextlib import suppress
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

from django.conf import settings
from granian import Granian
from granian.constants import Interfaces

from index.errors import UserError
from shortlist.garbage import uncollected
from shortlist.processes import exit_with_parent

MAX_STALL = 120  # seconds that a reader may accept nothing of a response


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
        blocking_threads=4,
        websockets=False,
        log_enabled=False,
        respawn_failed_workers=True,
        workers_kill_timeout=5,
    )
    server.main_loop_interrupt = _PolledEvent()
    server.serve(target_loader=partial(_application, port), wrap_loader=False)


class _PolledEvent(threading.Event):
    """Wakes twice a second while it waits, so that Granian notices every SIGTERM and Ctrl-C.

    Only the main thread runs signal handlers, and a signal that reaches another thread does not wake it.
    """

    def wait(self, timeout: float | None = None) -> bool:
        while timeout is None and not super().wait(0.5):
            pass
        return super().wait(timeout)


def _application(port: int) -> Any:
    with uncollected():
        from shortlist.wsgi import application

        import_module(settings.ROOT_URLCONF)  # every view, which the first request would import anyway

    exit_with_parent()
    if hasattr(socket, "TCP_USER_TIMEOUT"):  # Linux
        threading.Thread(target=_drop_stalled_readers, args=[port], daemon=True).start()
    return application


def _drop_stalled_readers(port: int) -> None:
    """Have the system close stalled connections, since a paused download would hold its thread for good.

    Granian has no such timeout, and opens its socket only after it loads the application. So this waits for
    that socket, whose connections inherit the option.
    """
    with suppress(OSError):  # some sandboxes lack /proc or the option
        while not any(
            _limit_stalls(int(descriptor.name), port) for descriptor in Path("/proc/self/fd").iterdir()
        ):
            time.sleep(0.1)


def _limit_stalls(descriptor: int, port: int) -> bool:
    """Set the timeout if this is the socket that listens on the port, and return whether it is."""
    try:
        # Not a duplicate: closing one of the SQLite file's descriptor would release this process's locks.
        borrowed = socket.socket(fileno=descriptor)
    except OSError:
        return False
    try:
        is_listener = (
            borrowed.family in (socket.AF_INET, socket.AF_INET6)
            and bool(borrowed.getsockopt(socket.SOL_SOCKET, socket.SO_ACCEPTCONN))
            and borrowed.getsockname()[1] == port
        )
        if is_listener:
            borrowed.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, 1000 * MAX_STALL)
        return is_listener
    finally:
        borrowed.detach()
