"""Watches every transaction of the suite for a lock taken out of the order in index/locks.py.

On PostgreSQL such a transaction deadlocks only when it meets another at the wrong moment. Here it fails its test
every time, on SQLite too. Industries are followed row by row, and other models as a whole.
"""

import re
import sys
import threading
from functools import cache

import pytest
from django.apps import apps
from django.db import connections
from django.db.backends.signals import connection_created
from django.db.models import Model, QuerySet
from django.db.transaction import Atomic

from index.locks import AFTER_INDUSTRY, ORDER
from tests.catalog import COPIES_ROWS, PRODUCT, ROOT

INDUSTRY, CALL, BATCH = "index.Industry", "scans.Call", "scans.Batch"
WRITE = re.compile(r'\s*(INSERT INTO|UPDATE|DELETE FROM) "?(\w+)')
out_of_order = []


class Transaction(threading.local):
    """What this thread's transaction holds: model labels, and the ids of industries."""

    def __init__(self):
        self.held, self.added = {}, set()  # `held` maps each to the code that took it
        self.blocks = []  # for each open atomic block, what was held before it; None for a test's own block

    def is_open(self):
        return any(block is not None for block in self.blocks)

    def take(self, lock):
        if lock in self.held or not (place := _product_code()):
            return
        if later := next((held for held in self.held if _comes_before(lock, held)), None):
            out_of_order.append(f"{_name(lock)} at {place}, after {_name(later)} at {self.held[later]}")
        self.held[lock] = place


current = Transaction()


def _name(lock):
    return f"industry {lock}" if isinstance(lock, int) else lock


def _comes_before(lock, held):
    if isinstance(held, int):
        return isinstance(lock, int) and lock < held
    if isinstance(lock, int):
        return held != INDUSTRY
    return lock in ORDER and held in ORDER[ORDER.index(lock) + 1 :]


def _product_code():
    """The innermost places in the product that led here, or "" for a migration, a restore or a test's own query."""
    frame, places = sys._getframe(), []
    while frame:
        path = frame.f_code.co_filename.removeprefix(ROOT)
        is_test = path.startswith("tests/") and path not in ("tests/locks.py", "tests/catalog.py")
        if (is_test and not places) or any(part in path for part in COPIES_ROWS):
            return ""
        if path.startswith(PRODUCT) and not path.startswith(("index/locks.py", "index/models/")):
            places.append(f"{path}:{frame.f_lineno}")
        frame = frame.f_back
    return " < ".join(places[:4])


@cache
def _labels():
    return {apps.get_model(label)._meta.db_table: label for label in (*ORDER, *AFTER_INDUSTRY)}


def _watch(execute, sql, params, many, context):
    result = execute(sql, params, many, context)
    if current.is_open() and (write := WRITE.match(sql)) and (label := _labels().get(write[2])):
        if write[1] == "INSERT INTO":
            current.added.add(label)  # nobody else can see these rows, let alone hold them
        elif label not in current.added and context["cursor"].rowcount:
            if label != INDUSTRY:
                current.take(label)
            elif not any(isinstance(lock, int) for lock in current.held) and (place := _product_code()):
                out_of_order.append(f"An industry was written at {place}, with none locked")
    return result


def _watch_connection(connection, **kwargs):
    if _watch not in connection.execute_wrappers:
        connection.execute_wrappers.insert(0, _watch)


def _locked(rows):
    label = rows.model._meta.concrete_model._meta.label
    if label == INDUSTRY:
        for row in rows._result_cache:
            assert isinstance(row, Model), "Lock industries through index.locks."
            if INDUSTRY in current.added:
                current.held.setdefault(row.pk, "")
            else:
                current.take(row.pk)
    elif label in _labels().values() and label not in current.added and rows._result_cache:
        current.take(label)
        if label == BATCH:
            current.held.setdefault(CALL, "")


def _is_tests_own(frame):
    """Whether the code that opens an atomic block, or that the block decorates, belongs to the tests."""
    decorated = frame.f_locals.get("func") if frame.f_globals["__name__"] == "contextlib" else None
    module = decorated.__module__ if decorated else frame.f_globals["__name__"]
    return module.startswith(("tests.", "test_", "django.test", "benchmarks"))


@pytest.fixture(autouse=True, scope="session")
def locks_are_watched():
    enter, leave, fetch = Atomic.__enter__, Atomic.__exit__, QuerySet._fetch_all

    def entering(self):
        enter(self)
        current.blocks.append(None if _is_tests_own(sys._getframe(1)) else dict(current.held))

    def leaving(self, kind, *details):
        before = current.blocks.pop() if current.blocks else None
        if not current.is_open():
            current.held, current.added = {}, set()
        elif before is not None and (kind or connections["default"].needs_rollback):
            current.held = before  # going back to a savepoint gives up the locks taken since
        return leave(self, kind, *details)

    def fetching(self):
        is_locking = self._result_cache is None and self.query.select_for_update
        fetch(self)
        if is_locking and current.is_open():
            _locked(self)

    connection_created.connect(_watch_connection)  # for other threads
    _watch_connection(connections["default"])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Atomic, "__enter__", entering)
        patch.setattr(Atomic, "__exit__", leaving)
        patch.setattr(QuerySet, "_fetch_all", fetching)
        yield


@pytest.fixture(autouse=True)
def locks_are_taken_in_order():
    yield
    found, out_of_order[:] = list(dict.fromkeys(out_of_order)), []
    assert not found, "Locks were taken out of the order in index/locks.py:\n" + "\n".join(found)
