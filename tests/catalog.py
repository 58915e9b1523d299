"""Changes the catalog for tests, and watches every SQL statement of the suite for a write that goes around that."""

import re
import sys
from pathlib import Path

import pytest
from django.db import connections
from django.db.backends.signals import connection_created
from django.db.models import Model
from django.db.models.deletion import Collector

from index.catalog.changes import change_catalog
from index.models.recorded import RecordedQuerySet

ROOT = f"{Path(__file__).parents[1]}/"
PRODUCT = ("shortlist/", "tracking/", "audits/", "stability/", "scans/", "verification/", "index/")
TABLES = "industry|question|questionset|questionsetitem|brand|alias|exceptionphrase|listing"
WRITE = re.compile(rf'\s*(INSERT( OR \w+)? INTO|UPDATE|DELETE FROM) "?index_({TABLES})\b', re.IGNORECASE)
# When an industry is scanned is not part of the catalog.
SCHEDULING = re.compile(r'UPDATE "index_industry" SET ("(scheduled|cadence_days)" = %s,? )+WHERE')
# A change sees only the writes to a brand's rows that go through these. See index.catalog.touched.
OF_BRANDS = re.compile(r'[A-Z ]+"?index_(brand|alias|exceptionphrase|listing)\b')
SEEN = {Model.save_base.__code__, Collector.delete.__code__, RecordedQuerySet.update.__code__}
COPIES_ROWS = ("/migrations/", "shortlist/backups/")
stray_writes = []


def edit_catalog(edit, reason="We checked."):
    return change_catalog(edit, reason=reason)


def _writer(sql):
    """Return the product code that is writing, or "" for `change_catalog`, a restore or a test's own setup."""
    frame, writer, is_test = sys._getframe(3), "", False
    is_seen = not OF_BRANDS.match(sql)
    while frame:
        path = frame.f_code.co_filename.removeprefix(ROOT)
        is_seen |= frame.f_code in SEEN
        if frame.f_code is change_catalog.__wrapped__.__code__:
            return "" if is_seen else writer
        if any(part in path for part in COPIES_ROWS):
            return ""
        is_test |= path.startswith("tests/") and frame.f_code.co_name != "_watch"
        if not (writer or is_test) and path.startswith(PRODUCT) and not path.startswith("index/models/"):
            writer = f"{path}:{frame.f_lineno}"
        frame = frame.f_back
    return writer


def _watch(execute, sql, params, many, context):
    if WRITE.match(sql) and not SCHEDULING.match(sql) and (writer := _writer(sql)):
        stray_writes.append(f"{writer}: {sql[:80]}")
    return execute(sql, params, many, context)


def _watch_connection(connection, **kwargs):
    if _watch not in connection.execute_wrappers:
        connection.execute_wrappers.insert(0, _watch)


@pytest.fixture(autouse=True)
def only_change_catalog_writes_the_catalog():
    connection_created.connect(_watch_connection)  # for other threads
    _watch_connection(connections["default"])
    yield
    found, stray_writes[:] = list(stray_writes), []
    assert not found, "The catalog was written without change_catalog, or in a way that it cannot see."
