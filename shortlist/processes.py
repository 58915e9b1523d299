"""Ties a child process to its parent."""

import multiprocessing
import os
import threading


def exit_with_parent() -> None:
    """From now on, exit when the parent process dies, so that killing a command leaves nothing running."""
    threading.Thread(target=_wait_and_exit, daemon=True).start()


def _wait_and_exit() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
