"""Keeps Python's garbage collector from walking objects that are still in use."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def uncollected() -> Iterator[None]:
    """Leave what the block creates out of every garbage collection, including the ones at exit.

    Use it only for start-up work of a known size. A vendor's SDK can leave megabytes of garbage with each call.
    """
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
